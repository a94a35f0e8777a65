"""Struck's raw feature: the box shrunk to 16x16."""

import cv2
import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import kernel
from structrack_core.imaging.integrals import box_sum, cell_edge

GRID = 16


def raw_features(grey: Image, boxes: Array) -> Array:
    """Nx256 float32 cell means, 0 to 1, for Nx4 boxes."""
    return _cell_means(cv2.integral(grey), boxes)


@kernel
def _cell_means(integral: Array, boxes: Array) -> Array:
    rows, columns = integral.shape[0] - 1, integral.shape[1] - 1
    features = np.empty((len(boxes), GRID * GRID), np.float32)
    lefts, rights = np.empty(GRID, np.uint64), np.empty(GRID, np.uint64)
    for n in range(len(boxes)):
        x, y, width, height = boxes[n]
        for j in range(GRID):
            left = cell_edge(x, width, j, GRID, columns - 1)
            lefts[j], rights[j] = left, max(cell_edge(x, width, j + 1, GRID, columns), left + 1)
        for i in range(GRID):
            top = cell_edge(y, height, i, GRID, rows - 1)
            bottom = max(cell_edge(y, height, i + 1, GRID, rows), top + 1)
            for j in range(GRID):
                area = np.float32(255 * (bottom - top)) * np.float32(rights[j] - lefts[j])
                total = box_sum(integral, lefts[j], top, rights[j], bottom)
                features[n, i * GRID + j] = np.float32(total) / area
    return features
