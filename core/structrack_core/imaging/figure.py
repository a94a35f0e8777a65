"""Labels a patch's pixels as figure or ground: by colour, by motion, and by the last labels.

All cues are votes from -1 (ground) to 1 (figure). They are summed, then smoothed along the edges.
"""

from typing import NamedTuple

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.compute.jit import subkernel
from structrack_core.imaging import layers
from structrack_core.imaging.layers import LABEL
from structrack_core.motion.flow import STRIDE, WINDOW, fit_affine, pyramid, window_flow

HALF, ONE = np.float32(0.5), np.float32(1)
STIFFNESS = 200.0  # px squared; keeps a few windows in a row from setting a layer's stretch


class Cues(NamedTuple):
    """Weights of the votes, and the scales on which they are cast."""

    history: float  # like-coloured pixels near where the flow says that this one was
    colour: float  # the colour model
    motion: float  # moving with the figure rather than with the ground
    bias: float  # what a pixel must overcome to be figure
    noise: float = 6.0  # grey levels of mismatch that mean nothing
    spread: float = 13.0  # grey levels within which colours are alike
    doubt: float = 0.3  # weight of history's abstention; a colour with less support is new
    steepness: float = 0.7  # label per unit of score


class Labelled(NamedTuple):
    """A patch as the next one needs it."""

    pixels: Array  # an interleaved layer
    levels: Array  # the pyramid of its brightness


class Earlier(NamedTuple):
    """A patch from far enough back for figure and ground to have moved apart since."""

    pixels: Array  # an interleaved layer
    maps: Array  # 2x3x3: into it from the last patch, for figure and for ground


class Figure(NamedTuple):
    layer: Array  # its labels are still to be set
    scores: Array  # smoothed
    fresh: Array  # the part of the scores that owes nothing to history
    motions: Array  # 2x3x3: into the last patch, for figure and for ground
    still: Array  # 0 to 1: how clearly a pixel moves with the ground


@subkernel
def labelled(layer: Array) -> Labelled:
    return Labelled(layers.interleaved(layer), pyramid(layer[0]))


@subkernel
def figure_scores(
    patch: Image,
    posterior: Array,
    last: Labelled,
    earlier: Earlier,
    guesses: Array,
    zones: Array,
    offsets: Array,
    cues: Cues,
) -> Figure:
    """Of the next patch.

    `guesses` are 2x3 maps into the last patch, for figure and for ground. `zones` are 0 to 1 where
    each of the two may be sampled for its motion.
    """
    side, layer = len(patch), layers.layer_of(patch)
    flow = window_flow(pyramid(layer[0]), last.levels, guesses)
    before = layers.warped(last.pixels, layers.flow_field(flow, side))
    mismatches = np.empty((2, side, side), np.float32)
    field, motions = np.empty((0, 0, 0), np.float32), np.zeros((2, 3, 3))
    for part in range(2):
        shares = _window_shares(before[LABEL], zones[part], ONE - np.float32(2 * part))
        fit, onward = fit_affine(flow, shares, guesses[part], STIFFNESS), earlier.maps[part]
        whole = np.empty((2, 3))
        for row in range(2):
            for column in range(3):
                motions[part, row, column] = fit[row, column]
                whole[row, column] = (
                    onward[row, 0] * fit[0, column] + onward[row, 1] * fit[1, column]
                )
            whole[row, 2] += onward[row, 2]
        motions[part, 2, 2] = 1
        field = layers.affine_field(whole, side)
        layers.mismatch(layer, layers.warped(earlier.pixels, field), mismatches[part])
    was_seen = layers.inside(field, side, side).ravel()  # as ground, in the earlier patch
    history = layers.vote(layer, before, offsets, cues.spread, cues.doubt).ravel()

    fresh, scores = np.empty((side, side), np.float32), layer[LABEL].ravel()
    as_figure, as_ground, colours = mismatches[0].ravel(), mismatches[1].ravel(), posterior.ravel()
    by_history, by_colour = np.float32(cues.history), np.float32(cues.colour)
    by_motion, bias, noise = (
        np.float32(cues.motion),
        np.float32(cues.bias),
        np.float32(2 * cues.noise),
    )
    flat, still = fresh.ravel(), np.empty(side * side, np.float32)
    for i in range(side * side):
        moves = was_seen[i] * (as_ground[i] - as_figure[i]) / (as_ground[i] + as_figure[i] + noise)
        still[i] = min(max(-moves - moves, np.float32(0)), ONE)
        flat[i] = by_motion * moves + by_colour * (colours[i] + colours[i] - ONE)
        scores[i] = flat[i] + by_history * history[i] - bias
    smoothed = layers.vote(layer, layer, offsets, cues.spread, 0.0)
    return Figure(layer, smoothed, fresh, motions, still.reshape(side, side))


@subkernel
def _window_shares(labels: Array, zone: Array, sign: np.float32) -> Array:
    """For each of the flow's windows, how wholly it lies in the zone with labels of this sign."""
    count = (len(labels) - WINDOW) // STRIDE + 1
    shares = np.empty((count, count), np.float32)
    for row in range(count):
        for column in range(count):
            share = np.float32(0)
            for y in (row * STRIDE + 2, row * STRIDE + 5):
                for x in (column * STRIDE + 2, column * STRIDE + 5):
                    share += zone[y, x] * (HALF + HALF * sign * labels[y, x])
            shares[row, column] = (share / 4) ** 2
    return shares
