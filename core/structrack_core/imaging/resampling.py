"""The affine warp behind every crop.

OpenCV's is several times slower on patches that cross the frame's edge, aliases when it shrinks,
and rounds differently for grey and colour.
"""

import math
from typing import Any

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import inline, subkernel
from structrack_core.compute.simd import fill4, load4, store
from structrack_core.geometry import Size
from structrack_core.imaging.pixels import Pixels

BITS = 9  # after the point, in positions
ONE = 1 << BITS


@subkernel
def resample(pixels: Pixels, matrix: Array, size: Size) -> Image:
    """A BGR patch whose pixel (x, y) is at matrix @ (x, y, 1) in the frame.

    Bilinear; or, where that would skip pixels, the mean of 2x2 or 3x3 pixels spread over the step.
    """
    memory, first, rows, columns, row_step, column_step, step = pixels
    patch = bytes_read = np.empty((0, 0, 3), np.uint8)
    for channel in range(3):
        # One pass reads three neighbouring bytes, which serve all channels of BGR, RGB and grey.
        if channel == 0 or abs(step) > 1:
            start = first - 2 if step == -1 else first + channel * step
            plane = Pixels(memory, start, rows, columns, row_step, column_step, step)
            bytes_read = _resample(plane, matrix, size[0], size[1])
            if step == 1:
                return bytes_read
        if channel == 0:
            patch = np.empty_like(bytes_read)
        source, target = (
            bytes_read.ravel()[2 - channel if step == -1 else 0 :],
            patch.ravel()[channel:],
        )
        for i in range(size[0] * size[1]):
            target[3 * i] = source[3 * i]
    return patch


@subkernel
def _resample(pixels: Pixels, matrix: Array, width: int, height: int) -> Image:
    """Of the three bytes from each pixel's first on, whatever they hold."""
    flat, first, rows, columns, row_step, column_step, _ = pixels
    tail = np.zeros(8, np.uint8)  # the last pixels, with room for a four-byte load
    tail_start = max(len(flat) - 4, 0)
    for i in range(len(flat) - tail_start):
        tail[i] = flat[tail_start + i]
    step = math.sqrt(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]))
    spread = 1 if step < 2 else 2 if step < 4 else 3
    limits = (np.int32((columns - 1) << BITS), np.int32((rows - 1) << BITS))
    along = np.empty((2, width * spread), np.int32)  # of each sample from its row's first
    for axis in range(2):
        for i in range(width * spread):
            along[axis, i] = _fixed(matrix[axis, 0] * i / spread)

    patch = np.empty(height * width * 3 + 1, np.uint8)  # each store's fourth byte is overwritten
    places = np.empty((4, width * spread), np.int64)
    shares = np.empty((2, width), np.float32)
    for y in range(height):
        for part in range(spread):
            u, v = 0.5 / spread - 0.5, y + (part + 0.5) / spread - 0.5
            nearest = 0.5 * (spread > 1)
            x0 = _fixed(matrix[0, 0] * u + matrix[0, 1] * v + matrix[0, 2] + nearest)
            y0 = _fixed(matrix[1, 0] * u + matrix[1, 1] * v + matrix[1, 2] + nearest)
            for i in range(width * spread):
                across = min(max(np.int32(x0 + along[0, i]), np.int32(0)), limits[0])
                down = min(max(np.int32(y0 + along[1, i]), np.int32(0)), limits[1])
                place = first + (down >> BITS) * row_step + (across >> BITS) * column_step
                places[part, i] = place
                if spread == 1:
                    right = column_step * (across < limits[0])
                    below = place + row_step * (down < limits[1])
                    places[1, i], places[2, i], places[3, i] = place + right, below, below + right
                    shares[0, i] = np.float32(np.int32(across & (ONE - 1))) * np.float32(1 / ONE)
                    shares[1, i] = np.float32(np.int32(down & (ONE - 1))) * np.float32(1 / ONE)

        source, start = (flat, tail, tail_start), y * width * 3
        if spread == 1:
            for x in range(width):
                a, b = _pixel(source, places[0, x]), _pixel(source, places[1, x])
                c, d = _pixel(source, places[2, x]), _pixel(source, places[3, x])
                upper, lower = a + fill4(shares[0, x]) * (b - a), c + fill4(shares[0, x]) * (d - c)
                value = upper + fill4(shares[1, x]) * (lower - upper)
                store(patch, start + 3 * x, value + fill4(0.5))
        elif spread == 2:
            for x in range(width):
                store(patch, start + 3 * x, _block_mean(source, places, x, 2))
        else:
            for x in range(width):
                store(patch, start + 3 * x, _block_mean(source, places, x, 3))
    return patch[:-1].reshape(height, width, 3)


@inline
def _fixed(value: float) -> np.int32:
    return np.int32(math.floor(min(max(value * ONE, -(2.0**29)), 2.0**29) + 0.5))


@inline
def _pixel(source: tuple[Array, Array, int], at: int) -> Any:
    flat, tail, tail_start = source
    return load4(flat, at) if at < tail_start else load4(tail, at - tail_start)


@inline
def _block_mean(source: tuple[Array, Array, int], places: Array, x: int, side: int) -> Any:
    """Plus a half, so that truncating it rounds. A constant `side` lets the loops unroll."""
    total = fill4(0)
    for part in range(side):
        for i in range(side):
            total += _pixel(source, places[part, np.uint64(x * side + i)])
    return total * fill4(1 / side**2) + fill4(0.5)
