"""Where to look: grids of offsets round a box, and a few good boxes that differ."""

import math

import numpy as np

from structrack_core.arrays import Array
from structrack_core.compute.jit import inline, kernel


def disc(radius: float, step: int = 1, inner: float = -1.0) -> Array:
    """Nx2 int64 offsets (x, y) on a grid through zero with inner < distance < radius.

    Nearest first, so that a tie between scores goes to the smallest move.
    """
    reach = int(radius // step) * step
    y, x = np.mgrid[-reach : reach + 1 : step, -reach : reach + 1 : step].reshape(2, -1)
    distance = np.hypot(x, y)
    order = np.argsort(distance, kind="stable")
    order = order[(distance[order] < radius) & (distance[order] > inner)]
    return np.column_stack([x[order], y[order]]).astype(np.int64)


def rings(radius: float, count: int, spokes: int, staggered: bool = False) -> Array:
    """Nx2 offsets: zero, then `spokes` points on each of `count` evenly spaced circles."""
    ring = np.arange(1, count + 1)[:, None]
    angles = (np.arange(spokes) + staggered * (ring % 2) / 2) * (2 * math.pi / spokes)
    points = (ring * radius / count * np.exp(1j * angles)).ravel()
    return np.vstack([[0.0, 0.0], np.column_stack([points.real, points.imag])])


@kernel
def m_best(scores: Array, features: Array, count: int, diversity: float) -> Array:
    """Indices of `count` boxes that score well and differ (MBestStruck eq. 8).

    Each pick lowers every other score by `diversity` times the cosine between their NxD uint8
    features, which orders them as adding the paper's dissimilarity, 1 - cosine, would.
    """
    remaining = scores.astype(np.float64)
    scales = np.empty(len(scores))
    for n in range(len(scores)):
        scales[n] = 1 / math.sqrt(max(_dot(features[n], features[n]), 1))
    picks = np.empty(min(count, len(scores)), np.int64)
    for index in range(len(picks)):
        picks[index] = pick = remaining.argmax()
        remaining[pick] = -np.inf
        for n in range(len(scores)):
            cosine = _dot(features[n], features[pick]) * scales[n] * scales[pick]
            remaining[n] -= diversity * cosine
    return picks


@inline
def _dot(first: Array, second: Array) -> int:
    total = np.int32(0)
    for d in range(len(first)):
        total = np.int32(total + np.int32(first[d]) * np.int32(second[d]))
    return int(total)
