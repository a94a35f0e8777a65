"""Histograms of oriented gradients for many boxes of many sizes, from one integral histogram."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import kernel
from structrack_core.compute.simd import fill8, load8, maximum, minimum, store, total
from structrack_core.imaging.integrals import cell_edge

LANES = 8
CLIP = 0.2  # L2-Hys


class HogLayout(NamedTuple):
    """A window's cells and blocks; block sizes and strides are in cells."""

    window: int  # px a side that the box is thought of as resized to
    bins: int  # unsigned orientations, at most 8
    columns: int
    rows: int
    block_columns: int
    block_rows: int
    stride_x: int
    stride_y: int


DETECTOR_HOG = HogLayout(32, 8, 8, 8, 4, 4, 4, 4)  # 512 values
DIVERSITY_HOG = HogLayout(64, 5, 4, 8, 2, 4, 1, 2)  # 360 values and 216 zeros


def hog_features(grey: Image, boxes: Array, layout: HogLayout = DETECTOR_HOG) -> Array:
    """NxD uint8 for Nx4 boxes: blocks, then cells, then 8 bins; each block's length is about 255.

    The patch is blurred to the detail that the first box would keep at the window's size.
    """
    shrink = math.sqrt(boxes[0, 2] * boxes[0, 3]) / layout.window
    if shrink > 1:
        grey = cv2.GaussianBlur(grey, (0, 0), 0.5 * math.sqrt(shrink**2 - 1) + 1e-3)
    dx, dy = (cv2.Sobel(grey, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    return _describe(_orientation_integral(*cv2.cartToPolar(dx, dy), layout.bins), boxes, layout)


@kernel
def _orientation_integral(magnitude: Array, angle: Array, bins: int) -> Array:
    rows, columns = magnitude.shape
    stride = (columns + 1) * LANES
    lanes = np.arange(LANES).astype(np.float32)
    centres, used = load8(lanes, 0) + fill8(0.5), load8((lanes < bins).astype(np.float32), 0)
    period, per_radian = np.float32(bins), np.float32(bins / math.pi)
    integral = np.empty((rows + 1, columns + 1, LANES), np.float32)
    integral[0] = 0
    for y in range(rows):
        running = fill8(0)
        store(integral, (y + 1) * stride, running)
        for x in range(columns):
            position = angle[y, x] * per_radian
            position -= period * np.float32(position >= period)
            gap = maximum(fill8(position) - centres, centres - fill8(position))
            share = maximum(used - minimum(gap, fill8(period) - gap) * used, fill8(0))
            running += share * fill8(magnitude[y, x])
            above = y * stride + (x + 1) * LANES
            store(integral, above + stride, load8(integral, above) + running)
    return integral


@kernel
def _describe(integral: Array, boxes: Array, layout: HogLayout) -> Array:
    rows, columns = integral.shape[0] - 1, integral.shape[1] - 1
    across = (layout.columns - layout.block_columns) // layout.stride_x + 1
    down = (layout.rows - layout.block_rows) // layout.stride_y + 1
    block_size = layout.block_columns * layout.block_rows * LANES
    features = np.empty((len(boxes), across * down * block_size), np.uint8)
    xs, ys = np.empty(layout.columns + 1, np.int64), np.empty(layout.rows + 1, np.int64)
    block = np.empty(block_size, np.float32)
    written = 0
    for n in range(len(boxes)):
        x, y, width, height = boxes[n]
        for j in range(len(xs)):
            xs[j] = cell_edge(x, width, j, layout.columns, columns) * LANES
        for i in range(len(ys)):
            ys[i] = cell_edge(y, height, i, layout.rows, rows) * (columns + 1) * LANES
        for top in range(0, down * layout.stride_y, layout.stride_y):
            for left in range(0, across * layout.stride_x, layout.stride_x):
                squares, filled = fill8(0), 0
                for i in range(top, top + layout.block_rows):
                    upper, lower = ys[i], ys[i + 1]
                    before = load8(integral, lower + xs[left]) - load8(integral, upper + xs[left])
                    for j in range(left + 1, left + 1 + layout.block_columns):
                        after = load8(integral, lower + xs[j]) - load8(integral, upper + xs[j])
                        cell, before = maximum(after - before, fill8(0)), after
                        squares += cell * cell
                        store(block, filled, cell)
                        filled += LANES
                # The added terms are OpenCV's; they keep a flat block near zero.
                scale = fill8(1 / (math.sqrt(total(squares)) + 0.1 * block_size))
                squares = fill8(0)
                for at in range(0, block_size, LANES):
                    cell = minimum(load8(block, at) * scale, fill8(CLIP))
                    squares += cell * cell
                    store(block, at, cell)
                scale = fill8(255 / (math.sqrt(total(squares)) + 1e-3))
                for at in range(0, block_size, LANES):
                    store(features, written + at, load8(block, at) * scale + fill8(0.5))
                written += block_size
    return features
