"""A confidence for trackers whose own scores have no absolute meaning."""

import math

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import inline, kernel
from structrack_core.geometry import RotatedBox
from structrack_core.patches import crop, crop_grey

SIDE = 16  # px, of the thumbnails
SMALLEST_SIDE = 8.0  # frame px
COLOUR_CONTEXT, PATTERN_CONTEXT = 1.2, 2.0  # times the box; a plain target's pattern is its outline
PATTERN_SHARE = 0.25  # of a likeness; the rest is colour, which outlasts a change of pose
BINS = 8  # each of brightness, blueness and redness
# The first view and the latest, at least this many frames apart: a pose can return after seconds.
VIEWS, VIEW_EVERY = 24, 12
# A distance is 1 less the likeness to the nearest view. The tolerance for it is
# LEAST_TOLERANCE + TOLERANCE_GAIN * the target's usual distance, a running mean.
LEAST_TOLERANCE, TOLERANCE_GAIN = 0.15, 1.7
FIRST_USUAL, USUAL_RATE = 0.25, 0.05
VISIBLE_ABOVE, LEARN_ABOVE = 0.5, 0.65  # confidences; 0.5 is a distance equal to the tolerance


class AppearanceCheck:
    """Compares the tracked box with views of the target, allowing for how much that one varies.

    It learns only what it is sure of, so it does not follow a tracker on to the background.
    """

    def __init__(self, image: Image, box: RotatedBox) -> None:
        self._views = np.tile(_view(image, box), (VIEWS, 1))
        self._usual, self._stored, self._frames_since_view = FIRST_USUAL, 0, 0

    def confidence(self, image: Image, box: RotatedBox) -> float:
        """0 to 1. Call it once a frame."""
        view = _view(image, box)
        distance = 1 - _best_likeness(self._views, view)
        confidence = 1 / (1 + (distance / (LEAST_TOLERANCE + TOLERANCE_GAIN * self._usual)) ** 4)
        self._frames_since_view += 1
        if confidence > LEARN_ABOVE:
            self._usual += USUAL_RATE * (distance - self._usual)
            if self._frames_since_view >= VIEW_EVERY:
                self._views[1 + self._stored % (VIEWS - 1)] = view
                self._stored, self._frames_since_view = self._stored + 1, 0
        return confidence


def _view(image: Image, box: RotatedBox) -> Array:
    close, wide = (
        box.scaled(by).at_least(SMALLEST_SIDE) for by in (COLOUR_CONTEXT, PATTERN_CONTEXT)
    )
    return _describe(crop(image, close, (SIDE, SIDE)), crop_grey(image, wide, (SIDE, SIDE)))


@kernel
def _describe(colour: Image, grey: Image) -> Array:
    """A unit vector. A dot product blends the patterns' correlation and the colours' likeness."""
    pattern = grey.ravel().astype(np.float64)
    pattern -= pattern.mean()
    pattern *= math.sqrt(PATTERN_SHARE / ((pattern * pattern).sum() + 1e-6))
    counts = _count_colours(colour).ravel()
    roots = np.sqrt(counts * ((1 - PATTERN_SHARE) / counts.sum()))  # Bhattacharyya's coefficient
    return np.concatenate((pattern, roots)).astype(np.float32)


@kernel
def _count_colours(patch: Image) -> Array:
    """Central pixels count most, and each is shared among the eight bins round its colour."""
    counts, middle = np.zeros((BINS, BINS, BINS)), (SIDE - 1) / 2
    for y in range(SIDE):
        for x in range(SIDE):
            weight = max(1 - ((x - middle) ** 2 + (y - middle) ** 2) / (SIDE / 2) ** 2, 0)
            blue, green, red = patch[y, x, 0] / 255, patch[y, x, 1] / 255, patch[y, x, 2] / 255
            bright = 0.114 * blue + 0.587 * green + 0.299 * red
            for i, first in _nearest_bins(bright):
                for j, second in _nearest_bins(0.5 + 2 * (blue - bright)):
                    for k, third in _nearest_bins(0.5 + 2 * (red - bright)):
                        counts[i, j, k] += weight * first * second * third
    return counts


@inline
def _nearest_bins(value: float) -> tuple[tuple[int, float], tuple[int, float]]:
    """The two bins on either side of a value from 0 to 1, each with its share."""
    place = min(max(value, 0.0), 1.0) * (BINS - 1)
    lower = min(int(place), BINS - 2)
    return (lower, lower + 1 - place), (lower + 1, place - lower)


@kernel
def _best_likeness(views: Array, view: Array) -> float:
    best = -1.0
    for stored in views:
        total = 0.0
        for d in range(len(view)):
            total += stored[d] * view[d]
        best = max(best, total)
    return best
