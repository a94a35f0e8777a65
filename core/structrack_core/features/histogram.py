"""Struck's pyramid of intensity histograms, from an integral histogram."""

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import kernel
from structrack_core.compute.simd import fill16, load16, store
from structrack_core.imaging.integrals import cell_edge

BINS = 16
LEVELS = 4  # grids of 1x1 to 4x4
CELLS = 30
ONE_HOT = np.eye(BINS, dtype=np.float32)


@kernel
def histogram_features(grey: Image, boxes: Array) -> Array:
    """Nx480 uint8 for Nx4 boxes: 30 cells of 16 bins, each cell summing to about 255."""
    rows, columns = grey.shape
    stride = (columns + 1) * BINS
    integral = np.empty((rows + 1, columns + 1, BINS), np.float32)
    integral[0] = 0
    for y in range(rows):
        running = fill16(0)
        store(integral, (y + 1) * stride, running)
        for x in range(columns):
            running += load16(ONE_HOT, (grey[y, x] >> 4) * BINS)
            above = y * stride + (x + 1) * BINS
            store(integral, above + stride, load16(integral, above) + running)

    features = np.empty((len(boxes), CELLS * BINS), np.uint8)
    xs = np.empty(LEVELS + 1, np.int64)
    written = 0
    for n in range(len(boxes)):
        left, top, width, height = boxes[n]
        for grid in range(1, LEVELS + 1):
            for j in range(grid + 1):
                xs[j] = cell_edge(left, width, j, grid, columns)
            y1 = cell_edge(top, height, 0, grid, rows)
            for i in range(grid):
                y0, y1 = y1, cell_edge(top, height, i + 1, grid, rows)
                for j in range(grid):
                    a, b = y0 * stride + xs[j] * BINS, y0 * stride + xs[j + 1] * BINS
                    down = (y1 - y0) * stride
                    counts = load16(integral, b + down) - load16(integral, a + down)
                    counts -= load16(integral, b) - load16(integral, a)
                    scale = np.float32(255) / np.float32(max((y1 - y0) * (xs[j + 1] - xs[j]), 1))
                    store(features, written, counts * fill16(scale) + fill16(0.5))
                    written += BINS
    return features
