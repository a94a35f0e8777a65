"""Scale, aspect and angle: score a small step each way along each, and go to the parabola's top."""

import math

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import kernel
from structrack_core.features.cells import CELL, cell_maps
from structrack_core.features.layout import Layout
from structrack_core.geometry import RotatedBox
from structrack_core.patches import crop

# Log scale, log aspect, radians: the step tried, and the share of the estimate that is taken.
STEPS = np.array([0.05, 0.05, math.radians(6)])
GAINS = np.array([0.6, 0.1, 0.55])
DAMPING = 0.015  # scores that differ by less than this are noise
FOCUS = 1.3  # how fast a cell's weight falls from the box's centre
TEMPLATE_RATE, FIRST_SHARE = 0.03, 0.3


def parabola_top(before: float, here: float, after: float, damping: float = 1e-9) -> float:
    """Where three equally spaced scores peak, from -1 to 1; nearer 0 if they differ little."""
    curvature = max(2 * here - before - after, 0.0) + damping
    return min(max((after - before) / (2 * curvature), -1.0), 1.0)


class PoseEstimator:
    """Scores a pose by the filter's taps, and by nearness to a template of the target's maps.

    The filter ignores much of the target in order to tell it from the background; the template
    holds all of it, and part of the first frame for good, which keeps the scale from creeping.
    """

    def __init__(
        self, image: Image, box: RotatedBox, layout: Layout, template_weight: float, turns: bool
    ) -> None:
        focus = np.exp(-FOCUS * layout.squared_radii()).astype(np.float32)
        self._weights, self._template_weight = focus / focus.sum(), template_weight
        self._axes = 3 if turns else 2
        self._layout = layout
        self._cells = columns, rows = layout.taps[0] + 2, layout.taps[1] + 2  # the rim misses votes
        self._size = (columns * CELL, rows * CELL)
        self._first = self._maps(image, box)
        self._template = self._first.copy()

    def refine(self, image: Image, box: RotatedBox, taps: Array) -> RotatedBox:
        weights = self._weights * self._template_weight

        def score(maps: Array) -> float:
            return _score(maps, taps, self._template, weights)

        maps = self._maps(image, box)
        here, change = score(maps), np.zeros(3)
        for axis, step in enumerate(np.diag(STEPS)[: self._axes]):
            before, after = (score(self._maps(image, _changed(box, s))) for s in (-step, step))
            change += GAINS[axis] * step * parabola_top(before, here, after, DAMPING)
        self._template += TEMPLATE_RATE * (
            maps + FIRST_SHARE * (self._first - maps) - self._template
        )
        return _changed(box, change)

    def likeness(self, image: Image, box: RotatedBox) -> float:
        """Correlation of the box's maps with the first frame's, which drift cannot have taught."""
        return _correlation(self._maps(image, box), self._first, self._weights)

    def _maps(self, image: Image, box: RotatedBox) -> Array:
        return cell_maps(crop(image, self._layout.region(box, *self._cells), self._size))


def _changed(box: RotatedBox, change: Array) -> RotatedBox:
    scale, aspect, angle = change.tolist()
    width, height = box.width * math.exp(scale + aspect), box.height * math.exp(scale - aspect)
    return RotatedBox(box.cx, box.cy, width, height, box.angle + angle)


@kernel
def _score(maps: Array, taps: Array, template: Array, weights: Array) -> float:
    score = np.float32(0)
    for y in range(taps.shape[0]):
        for x in range(taps.shape[1]):
            seen, expected, tap = maps[y + 1, x + 1], template[y + 1, x + 1], taps[y, x]
            for channel in range(len(tap)):
                gap = seen[channel] - expected[channel]
                score += seen[channel] * tap[channel] - weights[y, x] * gap * gap
    return float(score)


@kernel
def _correlation(first: Array, second: Array, weights: Array) -> float:
    """Weighted, after taking out each channel's mean."""
    sums = np.zeros((5, first.shape[2]), np.float32)
    for y in range(weights.shape[0]):
        for x in range(weights.shape[1]):
            for channel in range(first.shape[2]):
                a, b, weight = (
                    first[y + 1, x + 1, channel],
                    second[y + 1, x + 1, channel],
                    weights[y, x],
                )
                sums[0, channel] += weight * a
                sums[1, channel] += weight * b
                sums[2, channel] += weight * a * a
                sums[3, channel] += weight * b * b
                sums[4, channel] += weight * a * b
    spread_a = spread_b = shared = 0.0
    for channel in range(first.shape[2]):
        mean_a, mean_b = sums[0, channel], sums[1, channel]
        spread_a += sums[2, channel] - mean_a * mean_a
        spread_b += sums[3, channel] - mean_b * mean_b
        shared += sums[4, channel] - mean_a * mean_b
    return shared / math.sqrt(max(spread_a, 1e-4) * max(spread_b, 1e-4))
