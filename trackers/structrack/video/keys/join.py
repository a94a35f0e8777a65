"""Joins a stretch's forward and backward run by their evidence."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from structrack.result import Result
from structrack.video.target import Explained
from structrack_core.arrays import Array
from structrack_core.geometry import RotatedBox


class Joint(NamedTuple):
    """What the two runs together say of one frame."""

    box: Array
    share: float  # of the backward run in the answer
    confidence: float
    doubt: float  # the overlap with the truth that is expected to be missing


def join(forward: Array, backward: Array) -> Iterator[Joint]:
    """For each frame between the keys. A run has x, y, w, h and confidence from key to key."""
    way = np.linspace(0, 1, len(forward))
    ahead, behind = (1 - way) * (forward[:, 4] + 1e-3) ** 4, way * (backward[:, 4] + 1e-3) ** 4
    share = (behind / (ahead + behind))[:, None]
    rows = (forward + share * (backward - forward))[1:-1]
    return map(Joint, rows[:, :4], share[1:-1, 0], rows[:, 4], 1 - rows[:, 4])


def blend(forward: Result, backward: Result, joint: Joint) -> Result:
    """The joint's box, with the angle and the mask of the run that has the larger share."""
    base = forward if joint.share < 0.5 else backward
    was, now = RotatedBox.from_box(base.box), RotatedBox.from_box(joint.box)
    wider, taller = now.share_of(was)
    cx, cy, width, height, angle = base.rotated
    level = math.cos(angle) ** 2  # how far the rotated box's width lies along the frame's
    rotated = RotatedBox(
        now.cx + (cx - was.cx) * wider,
        now.cy + (cy - was.cy) * taller,
        width * wider**level * taller ** (1 - level),
        height * taller**level * wider ** (1 - level),
        angle,
    )
    result = Result(
        rotated,
        base.frame_size,
        joint.confidence,
        joint.confidence >= 0.5,
        now.bounds(),
        base._segment,
    )
    return Explained(result, base.internals) if isinstance(base, Explained) else result
