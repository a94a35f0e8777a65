"""Fourier series of small multi-channel maps, as matrix products.

On maps of a few dozen cells this beats an FFT: the channels fill the vector lanes, a filter's few
taps need no zero padding, and the series can be evaluated between cells.

A spectrum is (Ky, 2, Kx, C) float32: frequencies 0 to K in y, real and imaginary part, frequencies
-K to K in x, channels. Positions are in cells from the map's centre.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from structrack_core.arrays import Array
from structrack_core.compute.jit import subkernel
from structrack_core.compute.matmul import matmul, matmul_into


class Basis(NamedTuple):
    """Real matrices that take a grid of positions to a spectrum, and back."""

    forward_y: Array
    forward_x: Array
    inverse_x: Array
    inverse_y: Array


def frequencies(period: int) -> tuple[Array, Array]:
    """Radians per cell, in y and in x, up to but without the Nyquist frequency."""
    highest = (period - 1) // 2
    in_x = np.arange(-highest, highest + 1) * 2 * np.pi / period
    return in_x[highest:], in_x


def centred(count: int, spacing: float = 1.0) -> Array:
    return (np.arange(count) - (count - 1) / 2) * spacing


@cache
def basis(period: int, columns: int, rows: int, spacing: float = 1.0) -> Basis:
    """For a centred grid of columns x rows positions, on a map that repeats every `period`."""
    in_y, in_x = frequencies(period)
    waves_y = np.exp(-1j * np.outer(in_y, centred(rows, spacing)))
    waves_x = np.exp(-1j * np.outer(in_x, centred(columns, spacing)))
    forward_y = np.stack([waves_y.real, waves_y.imag], axis=1).reshape(-1, rows)
    forward_x = np.block([[waves_x.real, -waves_x.imag], [waves_x.imag, waves_x.real]])
    mirrored = np.repeat(np.where(in_y > 0, 2, 1), 2)  # each stands for its negative too
    matrices = (forward_y, forward_x, forward_x.T, forward_y.T * mirrored / period**2)
    return Basis(*(np.ascontiguousarray(matrix, np.float32) for matrix in matrices))


@subkernel
def forward(basis: Basis, maps: Array) -> Array:
    """The spectrum of rows x columns x C maps; C is at least 32."""
    rows, columns, channels = maps.shape
    halfway = matmul(basis.forward_y, maps.reshape(rows, -1)).reshape(-1, 2 * columns, channels)
    spectrum = np.empty((len(halfway), len(basis.forward_x), channels), np.float32)
    for ky in range(len(halfway)):
        matmul_into(basis.forward_x, halfway[ky], spectrum[ky])
    return spectrum.reshape(len(halfway), 2, -1, channels)


@subkernel
def inverse(basis: Basis, spectrum: Array) -> Array:
    """The rows x columns x C values of a spectrum at the basis's positions."""
    count, channels = len(spectrum), spectrum.shape[3]
    halfway = np.empty((count, len(basis.inverse_x), channels), np.float32)
    for ky in range(count):
        matmul_into(basis.inverse_x, spectrum[ky].reshape(-1, channels), halfway[ky])
    maps = matmul(basis.inverse_y, halfway.reshape(2 * count, -1))
    return maps.reshape(len(maps), -1, channels)


@subkernel
def correlate(basis: Basis, spectrum: Array, taps: Array) -> Array:
    """sum over u and channels of taps(u) maps(t + u), from both spectra, at 32 or more t a row."""
    product = np.empty(spectrum.shape[:3], np.float32)
    for ky in range(len(spectrum)):
        for kx in range(spectrum.shape[2]):
            a, b, c, d = spectrum[ky, 0, kx], spectrum[ky, 1, kx], taps[ky, 0, kx], taps[ky, 1, kx]
            real = imaginary = np.float32(0)
            for channel in range(len(a)):
                real += a[channel] * c[channel] + b[channel] * d[channel]
                imaginary += b[channel] * c[channel] - a[channel] * d[channel]
            product[ky, 0, kx], product[ky, 1, kx] = real, imaginary
    halfway = matmul(product.reshape(len(product), -1), basis.forward_x)
    return matmul(basis.inverse_y, halfway.reshape(2 * len(product), -1))
