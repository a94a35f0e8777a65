"""Struck's 192 Haar-like features: 6 patterns at 2 sizes on a 4x4 grid of centres."""

import itertools

import cv2
import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import kernel
from structrack_core.compute.simd import fill16, load16, store

LANES = 16
# Per pattern: the factor that brings it to [-1, 1], and its (left, top, right, bottom, weight).
PATTERNS = (
    (1 / 2, ((0, 0, 1, 1 / 2, 1), (0, 1 / 2, 1, 1, -1))),
    (1 / 2, ((0, 0, 1 / 2, 1, 1), (1 / 2, 0, 1, 1, -1))),
    (2 / 3, ((0, 0, 1, 1, 1), (1 / 3, 0, 2 / 3, 1, -3))),
    (2 / 3, ((0, 0, 1, 1, 1), (0, 1 / 3, 1, 2 / 3, -3))),
    (1 / 2, ((0, 0, 1, 1, -1), (0, 0, 1 / 2, 1 / 2, 2), (1 / 2, 1 / 2, 1, 1, 2))),
    (3 / 4, ((0, 0, 1, 1, 1), (1 / 4, 1 / 4, 3 / 4, 3 / 4, -4))),
)


def _terms() -> tuple[Array, Array, Array]:
    """Rectangles as fractions of the box, their weights on the mean, and each feature's last."""
    edges, weights, ends = [], [], []
    centres = (0.2, 0.4, 0.6, 0.8)
    for x, y, side, (factor, parts) in itertools.product(centres, centres, (0.2, 0.4), PATTERNS):
        for left, top, right, bottom, weight in parts:
            edges.append(
                np.array([x, y, x, y]) + side * (np.array([left, top, right, bottom]) - 0.5)
            )
            weights.append(weight * (right - left) * (bottom - top) / (255 * factor))
        ends.append(len(edges))
    return np.array(edges), np.array(weights), np.array(ends)


EDGES, WEIGHTS, ENDS = _terms()


def haar_features(grey: Image, boxes: Array) -> Array:
    """Nx192 float32 for Nx4 boxes inside the patch. Boxes one pixel apart in x go 16 at a time."""
    spare_row = cv2.copyMakeBorder(grey, 0, LANES // grey.shape[1] + 1, 0, 0, cv2.BORDER_CONSTANT)
    integral = cv2.integral(spare_row, sdepth=cv2.CV_32F)
    return _evaluate(integral, np.rint(boxes).astype(np.int64))[:, : len(boxes)].T


@kernel
def _evaluate(integral: Array, boxes: Array) -> Array:
    stride, columns = integral.shape[1], len(boxes) + LANES
    features = np.empty((len(ENDS), columns), np.float32)
    corners, weights = np.empty((len(EDGES), 4), np.int64), np.empty(len(EDGES), np.float32)
    width = height = n = 0
    while n < len(boxes):
        if boxes[n, 2] != width or boxes[n, 3] != height:
            width, height = boxes[n, 2], boxes[n, 3]
            for term in range(len(EDGES)):
                left, top = int(EDGES[term, 0] * width + 0.5), int(EDGES[term, 1] * height + 0.5)
                right, bottom = (
                    int(EDGES[term, 2] * width + 0.5),
                    int(EDGES[term, 3] * height + 0.5),
                )
                left, top = min(left, width - 1), min(top, height - 1)
                right, bottom = max(right, left + 1), max(bottom, top + 1)
                corners[term, 0], corners[term, 1] = top * stride + left, top * stride + right
                corners[term, 2], corners[term, 3] = bottom * stride + left, bottom * stride + right
                weights[term] = WEIGHTS[term] / ((right - left) * (bottom - top))

        origin, term = boxes[n, 1] * stride + boxes[n, 0], 0
        for feature in range(len(ENDS)):
            value = fill16(0)
            while term < ENDS[feature]:
                a, b = origin + corners[term, 0], origin + corners[term, 1]
                c, d = origin + corners[term, 2], origin + corners[term, 3]
                upper = load16(integral, b) - load16(integral, a)
                value += (load16(integral, d) - load16(integral, c) - upper) * fill16(weights[term])
                term += 1
            store(features, feature * columns + n, value)

        # Lanes that belong to no box are overwritten by the boxes that follow.
        last = min(n + LANES, len(boxes))
        n += 1
        while n < last and boxes[n, 2] == width and boxes[n, 3] == height:
            origin += 1
            if boxes[n, 1] * stride + boxes[n, 0] != origin:
                break
            n += 1
    return features
