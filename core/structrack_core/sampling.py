"""Where to look: grids of offsets round a box."""

import math

import numpy as np

from structrack_core.arrays import Array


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
