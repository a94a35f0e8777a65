"""Objectness: how much a box looks like any object at all (MBestStruck section 3.3)."""

import cv2
import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import kernel
from structrack_core.imaging.integrals import box_sum, cell_edge, cell_sums, channel_integral


def straddling(labels: Array, boxes: Array) -> Array:
    """Eq. 5: 1 less the share of each Nx4 box that the superpixels it cuts take up."""
    integral = channel_integral(np.eye(labels.max() + 1, dtype=np.float32)[labels])
    inside = cell_sums(integral, boxes, 1)[:, 0, 0]
    cut = np.minimum(inside, integral[-1, -1] - inside).sum(axis=1)
    return np.asarray(1 - cut / (boxes[:, 2] * boxes[:, 3]))


def find_edges(grey: Image) -> Array:
    """HxW uint8, 1 on Canny edges, with thresholds set by the patch's brightness."""
    brightness = cv2.mean(grey)[0]
    edges = cv2.Canny(cv2.blur(grey, (3, 3)), 0.66 * brightness, 1.33 * brightness)
    return (edges > 0).view(np.uint8)


def edge_density(edges: Array, boxes: Array) -> Array:
    """Eq. 6: edge pixels on the one-pixel outline of each Nx4 box, over its perimeter."""
    return _outline_shares(cv2.integral(edges), boxes)


@kernel
def _outline_shares(integral: Array, boxes: Array) -> Array:
    rows, columns = integral.shape[0] - 1, integral.shape[1] - 1
    shares = np.empty(len(boxes))
    for n in range(len(boxes)):
        x, y, width, height = boxes[n]
        left, right = cell_edge(x, width, 0, 1, columns), cell_edge(x, width, 1, 1, columns)
        top, bottom = cell_edge(y, height, 0, 1, rows), cell_edge(y, height, 1, 1, rows)
        count = box_sum(integral, left, top, right, bottom)
        if right - left > 2 and bottom - top > 2:
            count -= box_sum(integral, left + 1, top + 1, right - 1, bottom - 1)
        shares[n] = count / (2 * (width + height))
    return shares
