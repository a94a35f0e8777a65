"""Sums over upright rectangles, from integral images."""

import cv2
import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import inline, kernel


def integral_image(grey: Image) -> Array:
    """(H+1)x(W+1) int32 sums of the pixels above and left of each lattice point.

    Large images wrap round, which leaves every box sum below 2**31 exact.
    """
    return cv2.integral(grey, sdepth=cv2.CV_32S)


@inline
def box_sum(integral: Array, left: int, top: int, right: int, bottom: int) -> int:
    up_to_right = integral[bottom, right] - integral[top, right]
    return int(up_to_right - integral[bottom, left] + integral[top, left])


@kernel
def upright_means(integral: Array, rectangles: Array, origins: Array) -> Array:
    """RxN float32 means of R rectangles (x, y, w, h) placed at each of N origins (x, y)."""
    stride = integral.shape[1]
    flat = integral.ravel()
    starts = (origins[:, 1] * stride + origins[:, 0]).astype(np.uint32)  # unsigned: no wrap test
    means = np.empty((len(rectangles), len(origins)), np.float32)
    for index in range(len(rectangles)):
        x, y, width, height = rectangles[index]
        top, bottom = y * stride + x, (y + height) * stride + x
        a, b, c, d = flat[top:], flat[top + width :], flat[bottom:], flat[bottom + width :]
        scale = np.float32(1 / (width * height))
        row = means[index]
        for n in range(len(starts)):
            at = starts[n]
            row[n] = np.float32(np.int32(a[at] - b[at] - c[at] + d[at])) * scale
    return means


@kernel
def channel_integral(maps: Array) -> Array:
    """(H+1)x(W+1)xC float32 integral images of HxWxC float32 maps."""
    height, width, channels = maps.shape
    integral = np.zeros((height + 1, width + 1, channels), np.float32)
    running = np.empty(channels, np.float32)
    for y in range(height):
        running[:] = 0
        for x in range(width):
            values, above, here = maps[y, x], integral[y, x + 1], integral[y + 1, x + 1]
            for channel in range(channels):
                running[channel] += values[channel]
                here[channel] = above[channel] + running[channel]
    return integral


@kernel
def cell_sums(integral: Array, boxes: Array, grid: int) -> Array:
    """N x grid x grid x C sums over the cells of Nx4 boxes, with fractions of pixels counted.

    What lies outside the maps counts as 0.
    """
    height, width, channels = integral.shape[0] - 1, integral.shape[1] - 1, integral.shape[2]
    sums = np.empty((len(boxes), grid, grid, channels), np.float32)
    corners = np.empty((grid + 1, grid + 1, channels), np.float32)
    for n in range(len(boxes)):
        for i in range(grid + 1):
            y = min(max(boxes[n, 1] + boxes[n, 3] * i / grid, 0), height)
            row = min(int(y), height - 1)
            for j in range(grid + 1):
                x = min(max(boxes[n, 0] + boxes[n, 2] * j / grid, 0), width)
                column = min(int(x), width - 1)
                down, right = np.float32(y - row), np.float32(x - column)
                a, b = integral[row, column], integral[row, column + 1]
                c, d = integral[row + 1, column], integral[row + 1, column + 1]
                corner = corners[i, j]
                for k in range(channels):
                    upper, lower = a[k] + right * (b[k] - a[k]), c[k] + right * (d[k] - c[k])
                    corner[k] = upper + down * (lower - upper)
        for i in range(grid):
            for j in range(grid):
                a, b, c, d = (
                    corners[i, j],
                    corners[i, j + 1],
                    corners[i + 1, j],
                    corners[i + 1, j + 1],
                )
                cell = sums[n, i, j]
                for k in range(channels):
                    cell[k] = a[k] - b[k] - c[k] + d[k]
    return sums


@inline
def cell_edge(start: float, length: float, index: int, cells: int, limit: int) -> int:
    """The lattice line, from 0 to `limit`, nearest to the edge before cell `index` of a span."""
    return min(max(int(start + length * index / cells + 0.5001), 0), limit)
