"""Keeps the pixels round a box labelled as target or background, and learns their colours."""

from functools import cache
from typing import NamedTuple

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.fourier import centred
from structrack_core.compute.jit import kernel, subkernel
from structrack_core.imaging import layers
from structrack_core.imaging.figure import Cues, Earlier, Labelled, figure_scores, labelled
from structrack_core.imaging.layers import LABEL
from structrack_core.imaging.pixels import Pixels
from structrack_core.imaging.resampling import resample
from structrack_core.learners.colour import ColourModel, colour_posterior, learn_colours
from structrack_core.sampling import rings

CONTEXT = 2.0  # the patch over the box
TAIL = 0.03  # share of the mask that may lie beyond each edge of its extent
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


class Zones(NamedTuple):
    """Maps over the patch."""

    core: Array  # 1 at the box's centre, 0 from its edge on
    parts: Array  # 2 x N x N: the box, and its surroundings
    prior: Array  # score
    voters: Array  # Kx2 offsets


class Measures(NamedTuple):
    """Of one segmentation."""

    extent: Array  # left, top, right and bottom, in half-sides of the box
    separation: float  # 0 to 1: how well colour and motion alone tell the box from the rest
    motions: Array  # 2x3x3: into the last patch, for figure and for ground


@cache
def zones_of(side: int, by_box: float) -> Zones:
    across = np.abs(centred(side, 2 * CONTEXT / side)).astype(np.float32)  # 1 at the box's edge
    radius = (across**4 + across[:, None] ** 4) ** 0.25  # 1 on a box with rounded corners
    parts = np.array([radius < 1.1, np.maximum(across, across[:, None]) > 1.1], np.float32)
    voters = np.rint(rings(0.095 * side, 3, 8, staggered=True)).astype(np.int64)
    return Zones(
        np.maximum(1 - radius**2, 0), parts, np.minimum(by_box * (1 - radius), 0.5), voters
    )


@kernel
def first_labels(
    pixels: Pixels,
    matrix: Array,
    colours: ColourModel,
    given: Array,
    is_exact: bool,
    zones: Zones,
    cues: Cues,
) -> tuple[Labelled, Array]:
    """A first mask is taken as it is; in a first box, labels and colours are estimated in turn."""
    side = len(given)
    patch = resample(pixels, matrix, (side, side))
    seen = layers.inside(layers.affine_field(matrix, side), pixels.columns, pixels.rows)
    layer = layers.layer_of(patch)
    _label(layer, given + given - ONE, 1.0, seen)
    for _ in range(3):
        _learn(colours, patch, layer[LABEL], seen, is_exact, zones, 1.0, np.zeros_like(seen))
        if not is_exact:
            posterior = colour_posterior(colours, patch, 1)
            _label(layer, posterior + posterior - ONE, 1.0, seen)
            votes = layers.vote(layer, layer, zones.voters, cues.spread, 0.0)
            _label(layer, np.float32(cues.colour) * votes + zones.prior, cues.steepness, seen)
    return labelled(layer), _extent(layer[LABEL])


@kernel
def next_labels(
    pixels: Pixels,
    matrix: Array,
    colours: ColourModel,
    last: Labelled,
    earlier: Earlier,
    guesses: Array,
    rate: float,
    is_exact: bool,
    zones: Zones,
    cues: Cues,
) -> tuple[Labelled, Array, Measures]:
    side = len(zones.core)
    patch = resample(pixels, matrix, (side, side))
    seen = layers.inside(layers.affine_field(matrix, side), pixels.columns, pixels.rows)
    posterior = colour_posterior(colours, patch, 1)
    layer, scores, fresh, motions, still = figure_scores(
        patch, posterior, last, earlier, guesses, zones.parts * seen, zones.voters, cues
    )
    scores += zones.prior
    _label(layer, scores, cues.steepness, seen)
    if rate > 0:
        _learn(colours, patch, layer[LABEL], seen, is_exact, zones, rate, still)

    inside = outside = ZERO
    inner = outer = np.float32(1e-3)
    for y in range(side):
        for x in range(side):
            belief = min(max(HALF + fresh[y, x] / np.float32(5), ZERO), ONE)
            core = zones.core[y, x] * seen[y, x]
            ground = zones.parts[1, y, x] * seen[y, x] * (ONE - layer[LABEL, y, x])
            inside, inner = inside + belief * core, inner + core
            outside, outer = outside + belief * ground, outer + ground
    return (
        labelled(layer),
        scores,
        Measures(_extent(layer[LABEL]), float(inside / inner - outside / outer), motions),
    )


@subkernel
def _label(layer: Array, scores: Array, steepness: float, seen: Array) -> None:
    """What lies beyond the frame is ground."""
    labels, values, flags = layer[LABEL].ravel(), scores.ravel(), seen.ravel()
    for i in range(len(labels)):
        labels[i] = min(max(values[i] * np.float32(steepness), -ONE), flags[i] + flags[i] - ONE)


@subkernel
def _learn(
    colours: ColourModel,
    patch: Image,
    labels: Array,
    seen: Array,
    is_exact: bool,
    zones: Zones,
    rate: float,
    still: Array,
) -> None:
    """A first mask shows which parts of the box are ground; in a first box, only motion can."""
    weights = np.empty((2, *labels.shape), np.float32)
    for y in range(len(labels)):
        for x in range(len(labels)):
            stays = still[y, x]
            figure = (HALF + HALF * labels[y, x]) * (ONE - stays)
            weights[0, y, x] = seen[y, x] * figure * (ONE if is_exact else zones.core[y, x])
            weights[1, y, x] = seen[y, x] * (
                (ONE - figure) ** 4
                if is_exact
                else max(zones.parts[1, y, x], stays * (ONE - figure))
            )
    learn_colours(colours, patch, weights, rate)


@subkernel
def _extent(labels: Array) -> Array:
    side = len(labels)
    masses = np.full((2, side), 0.02, np.float32)  # so that an empty mask has an extent
    for y in range(side):
        mass = ZERO
        for x in range(side):
            masses[0, x] += ONE + labels[y, x]
            mass += ONE + labels[y, x]
        masses[1, y] += mass
    extent = np.empty(4)
    for edge in range(4):
        profile, at = masses[edge % 2], 0
        left = profile.sum() * (TAIL if edge < 2 else 1 - TAIL)
        while left > profile[at] and at < side - 1:
            left, at = left - profile[at], at + 1
        extent[edge] = ((at + left / profile[at]) / side * 2 - 1) * CONTEXT
    return extent
