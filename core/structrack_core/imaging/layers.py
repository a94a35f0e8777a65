"""Labelled patches: warping them, comparing them, and spreading labels along their colours.

A layer is 4 x N x N float32: brightness, two colour differences, and each pixel's label, from -1
(background) to 1 (target).
"""

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import subkernel
from structrack_core.compute.simd import fill4, fill16, load4, load16, store
from structrack_core.motion.flow import STRIDE, WINDOW

LABEL = 3


@subkernel
def layer_of(patch: Image) -> Array:
    """Of a BGR patch; unlabelled."""
    layer = np.zeros((4, *patch.shape[:2]), np.float32)
    values, light, red, blue = patch.ravel(), layer[0].ravel(), layer[1].ravel(), layer[2].ravel()
    for i in range(len(light)):
        b, g, r = (
            np.float32(values[3 * i]),
            np.float32(values[3 * i + 1]),
            np.float32(values[3 * i + 2]),
        )
        light[i] = (b + g + g + r) * np.float32(0.25)
        red[i], blue[i] = r - g, b - (r + g) * np.float32(0.5)
    return layer


@subkernel
def affine_field(matrix: Array, side: int) -> Array:
    """2 x N x N: the x and y that a 2x3 map gives each pixel."""
    field = np.empty((2, side, side), np.float32)
    for axis in range(2):
        step = np.float32(matrix[axis, 0])
        for y in range(side):
            start, row = np.float32(matrix[axis, 1] * y + matrix[axis, 2]), field[axis, y]
            for x in range(side):
                row[x] = start + step * np.float32(np.int32(x))
    return field


@subkernel
def flow_field(flow: Array, side: int) -> Array:
    """The same for `window_flow`'s windows, interpolated."""
    count = len(flow)
    places = np.minimum(np.maximum((np.arange(side) - (WINDOW - 1) / 2) / STRIDE, 0), count - 1.001)
    field, wide = np.empty((2, side, side), np.float32), np.empty((count, side), np.float32)
    for axis in range(2):
        for row in range(count):
            for x in range(side):
                left, share = int(places[x]), places[x] - int(places[x])
                before, after = flow[row, left, axis], flow[row, left + 1, axis]
                wide[row, x] = before + share * (after - before) + (1 - axis) * x
        for y in range(side):
            top, share = int(places[y]), np.float32(places[y] - int(places[y]))
            upper, lower, own = wide[top], wide[top + 1], np.float32(axis * y)
            for x in range(side):
                field[axis, y, x] = upper[x] + share * (lower[x] - upper[x]) + own
    return field


@subkernel
def interleaved(layer: Array) -> Array:
    """N x N x 4, the form that `warped` reads."""
    planes, pixels = layer.reshape(4, -1), np.empty(layer.size, np.float32)
    for i in range(planes.shape[1]):
        pixels[4 * i], pixels[4 * i + 1] = planes[0, i], planes[1, i]
        pixels[4 * i + 2], pixels[4 * i + 3] = planes[2, i], planes[3, i]
    return pixels.reshape(layer.shape[1], layer.shape[2], 4)


@subkernel
def warped(pixels: Array, field: Array) -> Array:
    """The layer that an interleaved one has at a field's places, repeating its edge."""
    side = len(pixels)
    limit, count = np.float32(side - 1.001), side * side
    across, down = field[0].ravel(), field[1].ravel()
    places, shares = np.empty(count, np.uint32), np.empty((2, count), np.float32)
    for i in range(count):
        x, y = min(max(across[i], np.float32(0)), limit), min(max(down[i], np.float32(0)), limit)
        left, top = np.int32(x), np.int32(y)
        places[i] = 4 * (top * np.int32(side) + left)
        shares[0, i], shares[1, i] = x - np.float32(left), y - np.float32(top)
    mixed = np.empty(4 * count, np.float32)
    for i in range(count):
        at, right = places[i], fill4(shares[0, i])
        a, c = load4(pixels, at), load4(pixels, at + 4 * side)
        upper = a + right * (load4(pixels, at + 4) - a)
        lower = c + right * (load4(pixels, at + 4 * side + 4) - c)
        store(mixed, 4 * i, upper + fill4(shares[1, i]) * (lower - upper))
    layer = np.empty((4, count), np.float32)
    for i in range(count):
        layer[0, i], layer[1, i] = mixed[4 * i], mixed[4 * i + 1]
        layer[2, i], layer[3, i] = mixed[4 * i + 2], mixed[4 * i + 3]
    return layer.reshape(4, side, side)


@subkernel
def inside(field: Array, width: int, height: int) -> Array:
    """N x N: 1 where a field's place lies on an image of this size, else 0."""
    across, down = field[0].ravel(), field[1].ravel()
    low, right, bottom = np.float32(-0.5), np.float32(width - 0.5), np.float32(height - 0.5)
    flags = np.empty(len(across), np.float32)
    for i in range(len(flags)):
        flags[i] = (across[i] > low) & (across[i] < right) & (down[i] > low) & (down[i] < bottom)
    return flags.reshape(field.shape[1:])


@subkernel
def mismatch(layer: Array, other: Array, out: Array) -> None:
    """Writes how far the colours differ in the 3x3 pixels round each, in grey levels."""
    side = layer.shape[1]
    count = side * side
    a, b = layer.reshape(4, count), other.reshape(4, count)
    gaps = np.zeros(count + 2 * side + 2, np.float32)  # rows wrap round, which only the rim sees
    inner, flat = gaps[side + 1 :], out.ravel()
    for i in range(count):
        colour = abs(a[1, i] - b[1, i]) + abs(a[2, i] - b[2, i])
        inner[i] = abs(a[0, i] - b[0, i]) + np.float32(0.25) * colour
    rows = np.empty(count + 2 * side, np.float32)
    for i in range(len(rows)):
        rows[i] = gaps[i] + gaps[i + 1] + gaps[i + 2]
    middle, lower = rows[side:], rows[2 * side :]
    for i in range(count):
        flat[i] = (rows[i] + middle[i] + lower[i]) * np.float32(1 / 9)


@subkernel
def vote(layer: Array, voters: Array, offsets: Array, spread: float, doubt: float) -> Array:
    """N x N: the mean label of the voters at Kx2 offsets from each pixel; N is a multiple of 16.

    Nearer voters count more, and those whose colours differ by more than `spread` much less: a
    joint bilateral filter. `doubt` is the weight of one more, with the label 0.
    """
    side, reach = layer.shape[1], np.abs(offsets).max()
    wide = side + 2 * reach
    padded = np.empty((4, side, wide), np.float32)
    for plane in range(4):
        for y in range(side):
            source, row = voters[plane, y], padded[plane, y]
            for x in range(side):
                row[reach + x] = source[x]
            for x in range(reach):
                row[x], row[reach + side + x] = source[0], source[side - 1]
    nearness = np.exp(-(offsets[:, 0] ** 2 + offsets[:, 1] ** 2) / reach**2).astype(np.float32)
    labels, plane, own = np.empty((side, side), np.float32), side * wide, side * side
    sharpness, one = fill16(1 / spread**2), fill16(1)
    for y in range(side):
        for x in range(0, side, 16):
            at = y * side + x
            a, b, c = load16(layer, at), load16(layer, at + own), load16(layer, at + 2 * own)
            votes, weights = fill16(0), fill16(doubt)
            for k in range(len(offsets)):
                to = min(max(y + offsets[k, 1], 0), side - 1) * wide + reach + x + offsets[k, 0]
                d, e = load16(padded, to) - a, load16(padded, to + plane) - b
                f = load16(padded, to + 2 * plane) - c
                unlike = one + sharpness * (d * d + e * e + f * f)
                weight = fill16(nearness[k]) / (unlike * unlike)
                votes, weights = votes + weight * load16(padded, to + 3 * plane), weights + weight
            store(labels, at, votes / weights)
    return labels
