"""Sums over upright rectangles, from integral images."""

import cv2
import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.jit import inline, kernel


def integral_image(grey: Image) -> Array:
    """(H+1)x(W+1) int32 sums of the pixels above and left of each lattice point.

    Large images wrap round, which leaves every box sum below 2**31 exact.
    """
    return cv2.integral(grey, sdepth=cv2.CV_32S)


@inline
def box_sum(integral: Array, left: int, top: int, right: int, bottom: int) -> int:
    total: int = integral[bottom, right] - integral[top, right]
    total += integral[top, left] - integral[bottom, left]
    return total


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
