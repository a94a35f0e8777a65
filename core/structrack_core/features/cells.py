"""Dense maps of a patch: 16 gradient directions and 16 colour tones per cell of 4x4 pixels."""

import math
from typing import Any

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import inline, subkernel
from structrack_core.compute.simd import (
    fill8,
    fill16,
    load8,
    load16,
    maximum,
    minimum,
    store,
    total,
)

CELL = 4
CHANNELS = 32
DIRECTIONS = np.arange(16) * math.pi / 8
COSINES, SINES = np.cos(DIRECTIONS).astype(np.float32), np.sin(DIRECTIONS).astype(np.float32)
VOTE_COSINE = 0.85  # a gradient votes for the directions within 32 degrees of it
NOISE = 6 * CELL**2 * (1 - VOTE_COSINE)  # votes of a cell whose gradients are 6 grey levels
CLIP = 0.4
UNSIGNED_SHARE = 0.6  # of each direction's channel, which it has in common with the opposite one


@subkernel
def cell_maps(patch: Image, tones: Array) -> Array:
    """(H/4)x(W/4)x32 float32 maps of a BGR patch. `tones.TONES` is too large to compile in."""
    maps = np.empty((patch.shape[0] // CELL, patch.shape[1] // CELL, CHANNELS), np.float32)
    _write_gradients(_votes(patch), maps)
    _write_tones(patch, tones, maps)
    return maps


@subkernel
def _votes(patch: Image) -> Array:
    """Each pixel votes into its four nearest cells, so there is a border of spare cells."""
    height, width = patch.shape[:2]
    grey = np.empty((height, width), np.float32)
    flat, values = grey.ravel(), patch.ravel()
    for i in range(len(flat)):
        weighted = np.int32(values[3 * i]) + 2 * np.int32(values[3 * i + 1]) + values[3 * i + 2]
        flat[i] = np.float32(np.int32(weighted)) * np.float32(0.25)

    columns = width // CELL
    cosines, sines = load16(COSINES, 0), load16(SINES, 0)
    votes = np.zeros((height // CELL + 2, columns + 2, 16), np.float32)
    dx, dy, floor = np.zeros((3, width), np.float32)
    for y in range(1, height - 1):
        above, here, below = grey[y - 1, 1:], grey[y], grey[y + 1, 1:]
        for x in range(width - 2):
            across, down = here[x + 2] - here[x], below[x] - above[x]
            dx[x + 1], dy[x + 1] = across, down
            floor[x + 1] = np.float32(VOTE_COSINE) * np.sqrt(across * across + down * down)
        upper = (y + 2) // CELL * (columns + 2) * 16
        lower, lower_share = upper + (columns + 2) * 16, fill16(((y + 2) % CELL + 0.5) / CELL)
        previous = current = fill16(0)
        for column in range(columns + 1):
            following = fill16(0)
            if column < columns:
                for i in range(CELL):
                    at = np.uint64(column * CELL + i)
                    along = fill16(dx[at]) * cosines + fill16(dy[at]) * sines
                    vote = maximum(along - fill16(floor[at]), fill16(0))
                    aside = abs(i - 1.5) / CELL
                    current += vote * fill16(1 - aside)
                    if i < 2:
                        previous += vote * fill16(aside)
                    else:
                        following += vote * fill16(aside)
            part, cell = previous * lower_share, column * 16
            store(votes, upper + cell, load16(votes, upper + cell) + previous - part)
            store(votes, lower + cell, load16(votes, lower + cell) + part)
            previous, current = current, following
    return votes


@inline
def _opposite_halves(votes: Array, y: int, x: int) -> tuple[Any, Any]:
    at = ((y + 1) * votes.shape[1] + x + 1) * 16
    return load8(votes, at), load8(votes, at + 8)


@subkernel
def _write_gradients(votes: Array, maps: Array) -> None:
    """Votes divided by the gradient energy of the 3x3 cells round them, and clipped."""
    rows, columns = maps.shape[:2]
    energy = np.empty((rows, columns), np.float32)
    for y in range(rows):
        for x in range(columns):
            first, second = _opposite_halves(votes, y, x)
            energy[y, x] = total((first + second) * (first + second))

    smooth, scales = np.empty((2, columns + 2), np.float32)
    for y in range(rows):
        above, here, below = energy[max(y - 1, 0)], energy[y], energy[min(y + 1, rows - 1)]
        for x in range(columns):
            smooth[x + 1] = above[x] + here[x] + here[x] + below[x]
        smooth[0], smooth[-1] = smooth[1], smooth[-2]
        for x in range(columns):
            around = (smooth[x] + smooth[x + 1] + smooth[x + 1] + smooth[x + 2]) / np.float32(16)
            scales[x] = np.float32(1) / np.sqrt(around + np.float32(NOISE**2))
        for x in range(columns):
            first, second = _opposite_halves(votes, y, x)
            first, second = first * fill8(scales[x]), second * fill8(scales[x])
            both = minimum(first + second, fill8(CLIP)) * fill8(UNSIGNED_SHARE)
            at = (y * columns + x) * CHANNELS
            store(maps, at, minimum(first, fill8(CLIP)) * fill8(1 - UNSIGNED_SHARE) + both)
            store(maps, at + 8, minimum(second, fill8(CLIP)) * fill8(1 - UNSIGNED_SHARE) + both)


@subkernel
def _write_tones(patch: Image, tones: Array, maps: Array) -> None:
    """The mean of the tones of a cell's four quarters."""
    rows, columns = maps.shape[:2]
    levels = np.empty((2, patch.shape[1] * 3), np.uint16)  # means of 2x2 pixels, in 5 bits
    for y in range(rows):
        for half in range(2):
            line = levels[half]
            upper, lower = (
                patch[CELL * y + 2 * half].ravel(),
                patch[CELL * y + 2 * half + 1].ravel(),
            )
            for i in range(len(line) - 3):
                line[i] = (np.uint16(upper[i]) + upper[i + 3] + lower[i] + lower[i + 3]) >> 5
        for x in range(columns):
            tone = fill16(0)
            for half in range(2):
                for i in (12 * x, 12 * x + 6):
                    blue, green, red = levels[half, i], levels[half, i + 1], levels[half, i + 2]
                    tone += load16(tones, (blue * 1024 + green * 32 + red) * 16)
            store(maps, (y * columns + x) * CHANNELS + 16, tone * fill16(0.25))
