"""The boxes that the Struck family scores and learns from.

Boxes are Nx4 (x, y, w, h) in the frame, the centre one first. Radii are in patch pixels, of `step`
frame pixels each.
"""

import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.geometry import RotatedBox, Size, overlaps
from structrack_core.patches import View, working_step
from structrack_core.sampling import disc, rings

LARGEST_SIDE = 64  # px; larger targets are scaled down to this
GROWTH = 1.05
SMALLEST_NEW_SIDE = 20  # px; the shape search leaves smaller boxes alone
TRAINING_RADIUS = 60


def _whole(offsets: Array) -> Array:
    """Rounded and without repeats: zero, then row by row, which the Haar features rely on."""
    rows = np.unique(np.rint(offsets[:, ::-1]) + 0.0, axis=0)[:, ::-1]
    return np.vstack([[0.0, 0.0], rows[rows.any(axis=1)]])


def _stretches(powers: Iterable[int]) -> Array:
    pairs = [pair for pair in itertools.product(powers, repeat=2) if any(pair)]
    return np.asarray(GROWTH ** np.array(pairs, float))


DENSE = _whole(disc(30.001))
SAME_SHAPE, OTHER_SHAPE = _whole(rings(45, 12, 30)), _whole(rings(45, 4, 10))
STRETCHES = _stretches(range(-1, 3))  # of the current size
SCALES = GROWTH ** np.array([[power] for power in range(-3, 9) if power], float)  # of the first
RECOVERY, RECOVERY_OTHER_SHAPE = _whole(disc(30.001, step=2)), _whole(rings(5, 2, 8)[1:])
RECOVERY_STRETCHES = _stretches(range(-2, 3))
TRAINING = {  # by the kind of search; Hare's Struck staggers its rings
    "dense": np.rint(rings(TRAINING_RADIUS, 5, 16, staggered=True)),
    "shapes": np.rint(rings(TRAINING_RADIUS, 5, 16)),
}


def _place(box: Array, offsets: Array, step: float, sizes: Array | None = None) -> Array:
    """Every size (by default the box's own) at every offset from the box's centre."""
    sizes = box[None, 2:] if sizes is None else sizes
    boxes = np.empty((len(sizes), len(offsets), 4))
    boxes[..., :2] = (box[:2] + (box[2:] - sizes) / 2)[:, None] + offsets * step
    boxes[..., 2:] = sizes[:, None]
    return boxes.reshape(-1, 4)


class Candidates(NamedTuple):
    """The boxes of one search, and the part of the frame that holds them."""

    boxes: Array
    view: View

    @property
    def in_view(self) -> Array:
        return self.view.to_patch(self.boxes)


class Search:
    """The candidates for one target."""

    def __init__(self, first: Array, least_step: float, frame_size: Size, kind: str) -> None:
        self._first_size, self._least_step, self._frame_size = first[2:], least_step, frame_size
        self._shapes, self._training = kind == "shapes", TRAINING[kind]

    def step(self, box: Array) -> float:
        # The search includes multiples of the first size, so the scale never gets finer than then.
        return max(working_step(RotatedBox.from_box(box), LARGEST_SIDE), self._least_step)

    def in_image(self, image: Image, boxes: Array) -> Candidates:
        step = self.step(boxes[0])
        return Candidates(boxes, View(image, boxes[0], _reach(boxes, step), step))

    def training(self, box: Array) -> tuple[Array, Array]:
        """Boxes round the true one, and their losses (eq. 3)."""
        boxes = _place(box, self._training, self.step(box))
        return boxes, 1 - overlaps(boxes, box)

    def around(self, box: Array) -> Array:
        """The usual search."""
        step = self.step(box)
        if not self._shapes:
            return self._on_frame(_place(box, DENSE, step))
        sizes = np.vstack([box[2:] * STRETCHES, self._first_size * SCALES])
        return self._combine(box, step, SAME_SHAPE, OTHER_SHAPE, sizes)

    def recovery(self, box: Array) -> Array:
        """The closer search round the filter's box, after it disagreed with the detector."""
        sizes = box[2:] * RECOVERY_STRETCHES[: None if self._shapes else 0]
        return self._combine(box, self.step(box), RECOVERY, RECOVERY_OTHER_SHAPE, sizes)

    def local(self, box: Array, count: int) -> Array:
        """ScaleDeepStruck's fixed set: a spiral out to 15 px, cycling through five shapes."""
        turn = np.arange(count)
        spiral = 15 * turn / max(count - 1, 1) * np.exp(1j * turn * math.pi * (3 - math.sqrt(5)))
        shapes = box[2:] * GROWTH ** np.array([[0, 0], [1, 1], [-1, -1], [1, -1], [-1, 1]])
        sizes = np.where(self._allowed(shapes)[:, None], shapes, box[2:])[turn % len(shapes)]
        offsets = np.rint(np.column_stack([spiral.real, spiral.imag])) * self.step(box)
        return self._on_frame(np.hstack([box[:2] + (box[2:] - sizes) / 2 + offsets, sizes]))

    def _combine(self, box: Array, step: float, same: Array, other: Array, sizes: Array) -> Array:
        reshaped = _place(box, other, step, sizes[self._allowed(sizes)])
        return self._on_frame(np.vstack([_place(box, same, step), reshaped]))

    def _allowed(self, sizes: Array) -> Array:
        largest = np.maximum(self._frame_size, self._first_size)
        return np.asarray(((sizes > SMALLEST_NEW_SIDE) & (sizes <= largest)).all(axis=1))

    def _on_frame(self, boxes: Array) -> Array:
        """The first box, and the others whose centres are on the frame."""
        x, y = boxes[:, 0] + boxes[:, 2] / 2, boxes[:, 1] + boxes[:, 3] / 2
        keep = (x >= 0) & (x <= self._frame_size[0]) & (y >= 0) & (y <= self._frame_size[1])
        keep[0] = True
        return boxes if keep.all() else boxes[keep]


def _reach(boxes: Array, step: float) -> Array:
    """How far, in patch pixels along x and y, the boxes stand out from the first of them."""
    x, y, width, height = (boxes - boxes[0]).T
    across, down = max(-x.min(), (x + width).max()), max(-y.min(), (y + height).max())
    return np.array([across / step + 1, down / step + 1])
