"""A few weighted spectra that stand for all the frames seen, by merging those most alike."""

from typing import Any, NamedTuple, Self

import numpy as np

from structrack_core.arrays import Array
from structrack_core.compute.jit import inline, subkernel
from structrack_core.compute.simd import fill16, load16, store, total
from structrack_core.features.cells import CHANNELS

FIRST_WEIGHT = 0.15  # slot 0 keeps the first frame, the only one known to be right
FORGOTTEN = 0.1  # a sample lighter than this share of a new one is replaced, not merged

# One frequency of 32 channels, as four vectors: two of real parts, then two of imaginary parts.
Coefficients = tuple[Any, Any, Any, Any]


class SampleMemory(NamedTuple):
    spectra: Array  # (Ky, Kx, slots, 2, C), so that one frequency of all samples lies together
    weights: Array  # per slot; they sum to 1, and 0 is a free slot
    gram: Array  # slots x slots inner products
    power: Array  # (Ky, Kx, C) running mean of the squared spectra

    @classmethod
    def empty(cls, frequencies: tuple[int, ...], slots: int) -> Self:
        return cls(
            np.zeros((*frequencies, slots, 2, CHANNELS), np.float32),
            np.zeros(slots, np.float32),
            np.zeros((slots, slots)),
            np.zeros((*frequencies, CHANNELS), np.float32),
        )


@inline
def _load(array: Array, real: int, imaginary: int) -> Coefficients:
    low, high = load16(array, real), load16(array, real + 16)
    return low, high, load16(array, imaginary), load16(array, imaginary + 16)


@inline
def spectrum_at(spectrum: Array, ky: int, kx: int) -> Coefficients:
    real = (2 * ky * spectrum.shape[2] + kx) * CHANNELS
    return _load(spectrum, real, real + spectrum.shape[2] * CHANNELS)


@inline
def _place(spectra: Array, ky: int, kx: int, slot: int) -> int:
    return int(((ky * spectra.shape[1] + kx) * spectra.shape[2] + slot) * 2 * CHANNELS)


@inline
def sample_at(spectra: Array, ky: int, kx: int, slot: int) -> Coefficients:
    real = _place(spectra, ky, kx, slot)
    return _load(spectra, real, real + CHANNELS)


@subkernel
def remember(memory: SampleMemory, spectrum: Array, rate: float) -> None:
    """Add a sample with the weight `rate`, which the others give up."""
    spectra, weights, gram, _ = memory
    new = len(weights)
    products = _take_in(memory, spectrum, rate)
    weights *= np.float32(1 - rate)

    slot, share, keep, drop, part = int(weights.argmin()), 1.0, 0, new, 0.0
    if weights[slot] > FORGOTTEN * rate:
        keep, drop = _closest_pair(gram, products)
        if drop == new:
            slot, share = keep, rate / (rate + weights[keep])
        else:
            slot, part = drop, weights[drop] / (weights[drop] + weights[keep])
            _mix_gram(gram, keep, gram[drop].copy(), gram[drop, drop], part)
            products[keep] += part * (products[drop] - products[keep])
            weights[keep] += weights[drop]
    for ky in range(spectra.shape[0]):
        for kx in range(spectra.shape[1]):
            if drop != new:
                _mix(spectra, _place(spectra, ky, kx, keep), sample_at(spectra, ky, kx, drop), part)
            _mix(spectra, _place(spectra, ky, kx, slot), spectrum_at(spectrum, ky, kx), share)
    _mix_gram(gram, slot, products, products[new], share)
    weights[slot] = rate / share
    weights[0] = max(weights[0], FIRST_WEIGHT)
    weights /= weights.sum()


@subkernel
def _take_in(memory: SampleMemory, spectrum: Array, rate: float) -> Array:
    """Update the power; return the inner products with each slot, and last with itself."""
    spectra, power, slots = memory.spectra, memory.power, len(memory.weights)
    sums = np.zeros((slots + 1, 16), np.float32)
    for ky in range(spectra.shape[0]):
        for kx in range(spectra.shape[1]):
            a, b, c, d = spectrum_at(spectrum, ky, kx)
            low, high = a * a + c * c, b * b + d * d
            _mix(power, (ky * spectra.shape[1] + kx) * CHANNELS, (low, high), rate)
            store(sums, slots * 16, load16(sums, slots * 16) + low + high)
            for slot in range(slots):
                e, f, g, h = sample_at(spectra, ky, kx, slot)
                store(sums, slot * 16, load16(sums, slot * 16) + a * e + b * f + c * g + d * h)
    products = np.empty(slots + 1)
    for slot in range(slots + 1):
        products[slot] = total(load16(sums, slot * 16))
    return products


@inline
def _closest_pair(gram: Array, products: Array) -> tuple[int, int]:
    """Two slots other than the first; the second is len(gram) if it is the new sample."""
    new, least, pair = len(gram), np.inf, (1, len(gram))
    for i in range(1, new):
        for j in range(i + 1, new + 1):
            own, shared = (products[new], products[i]) if j == new else (gram[j, j], gram[i, j])
            if gram[i, i] + own - 2 * shared < least:
                least, pair = gram[i, i] + own - 2 * shared, (i, j)
    return pair


@inline
def _mix(array: Array, at: int, vectors: tuple[Any, ...], share: float) -> None:
    for vector in vectors:
        store(array, at, load16(array, at) * fill16(1 - share) + vector * fill16(share))
        at += 16


@inline
def _mix_gram(gram: Array, slot: int, products: Array, square: float, share: float) -> None:
    """What `_mix` does to the inner products, given those of the sample mixed in."""
    kept = 1 - share
    own = kept**2 * gram[slot, slot] + 2 * kept * share * products[slot] + share**2 * square
    for other in range(len(gram)):
        gram[slot, other] = gram[other, slot] = kept * gram[slot, other] + share * products[other]
    gram[slot, slot] = own
