"""Scale, aspect, angle and place: score a small step each way, and go to the parabola's top."""

import math
from typing import NamedTuple

import numpy as np

from structrack_core.arrays import Array
from structrack_core.compute.jit import kernel
from structrack_core.features.layout import Layout
from structrack_core.features.views import views_of
from structrack_core.geometry import RotatedBox
from structrack_core.imaging.pixels import Pixels

SCALE, ASPECT, ANGLE, ALONG, ACROSS = range(5)
STEPS = (0.05, 0.05, math.radians(6), 0.07, 0.07)  # logs, radians, and shares of the box's sides
DAMPING = 0.015  # scores that differ by less than this are noise


class PoseModel(NamedTuple):
    """The filter ignores much of the target in order to tell it from the background; the template
    holds all of it, which keeps the scale from creeping."""

    taps: Array
    template: Array  # a view
    weights: Array  # of each cell's distance from that
    leans: Array  # for each axis, the score per step that is not to be believed


def parabola_top(before: float, here: float, after: float, damping: float = 1e-9) -> float:
    """Where three equally spaced scores peak, from -1 to 1; nearer 0 if they differ little."""
    curvature = max(2 * here - before - after, 0.0) + damping
    return min(max((after - before) / (2 * curvature), -1.0), 1.0)


def probe(pixels: Pixels, box: RotatedBox, layout: Layout, axes: range | list[int]) -> Array:
    """Views of the box, then of a step back and forth along each axis."""
    boxes = [_changed(box, axis, sign * STEPS[axis]) for axis in axes for sign in (-1, 1)]
    return views_of(pixels, [box, *boxes], layout)


def leans_of(views: Array, taps: Array, weights: Array) -> Array:
    """From a probe of all axes round a box that is right: how the score slopes there.

    A filter beside a strong edge leans towards it, and would creep there frame by frame.
    """
    scores = _scores(views, taps, views[0], weights)
    return np.asarray((scores[2::2] - scores[1::2]) / 2)


def refine_pose(
    pixels: Pixels,
    box: RotatedBox,
    layout: Layout,
    model: PoseModel,
    gains: tuple[float, ...],
) -> RotatedBox:
    """The box after the share `gains` of the best step along each axis in turn."""
    axes = [axis for axis, gain in enumerate(gains) if gain]
    here, *around = _scores(probe(pixels, box, layout, axes), *model[:3]).tolist()
    for axis, before, after in zip(axes, around[::2], around[1::2], strict=True):
        lean = float(model.leans[axis])
        top = parabola_top(before + lean, here, after - lean, DAMPING)
        box = _changed(box, axis, gains[axis] * STEPS[axis] * top)
    return box


def _changed(box: RotatedBox, axis: int, step: float) -> RotatedBox:
    if axis == ANGLE:
        return box.turned(step)
    if axis >= ALONG:
        return box.moved(step * box.width * (axis == ALONG), step * box.height * (axis == ACROSS))
    return box.stretched((math.exp(step), math.exp(-step if axis == ASPECT else step)))


@kernel
def _scores(views: Array, taps: Array, template: Array, weights: Array) -> Array:
    scores = np.empty(len(views))
    for n in range(len(views)):
        score = np.float32(0)
        for y in range(taps.shape[0]):
            for x in range(taps.shape[1]):
                seen, expected, tap = views[n, y + 1, x + 1], template[y + 1, x + 1], taps[y, x]
                for channel in range(len(tap)):
                    gap = seen[channel] - expected[channel]
                    score += seen[channel] * tap[channel] - weights[y, x] * gap * gap
        scores[n] = score
    return scores
