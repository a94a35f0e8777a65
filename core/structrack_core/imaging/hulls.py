"""From a mask to the boxes that describe it."""

from typing import NamedTuple

import cv2
import numpy as np

from structrack_core.arrays import Array
from structrack_core.geometry import RotatedBox

SMALLEST_PART = 0.1  # of the largest part's area; smaller ones are specks
TIGHTER = 0.87  # a rotated box must have less than this share of the upright one's area


class Hull(NamedTuple):
    """The convex hull of a mask's main parts, as Nx2 frame coordinates."""

    points: Array

    def carried(self, start: RotatedBox, end: RotatedBox) -> "Hull":
        """Moved, stretched and turned with a box that went from `start` to `end`."""
        return Hull(end.to_frame(start.to_fractions(self.points)))

    def box_at(self, angle: float) -> RotatedBox:
        """The smallest box at this angle that holds it."""
        axes = RotatedBox(0, 0, 1, 1, angle).to_frame(np.eye(2))
        along = self.points @ axes.T
        low, high = along.min(axis=0), along.max(axis=0)
        (cx, cy), (width, height) = ((low + high) / 2 @ axes).tolist(), (high - low).tolist()
        return RotatedBox(cx, cy, width, height, angle)

    def tight_box(self) -> RotatedBox:
        """Rotated only where that fits clearly better, since a round shape's angle is noise."""
        upright, rotated = self.box_at(0.0), RotatedBox.enclosing(self.points)
        return rotated if rotated.side**2 < TIGHTER * upright.side**2 else upright


def find_hull(scores: Array, region: RotatedBox) -> Hull | None:
    """Of the positive scores in a patch of this region; None if there are none."""
    mask = scores > 0
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return None
    areas = [cv2.contourArea(contour) for contour in contours]
    parts = [
        c for c, area in zip(contours, areas, strict=True) if area >= SMALLEST_PART * max(areas)
    ]
    pixels = cv2.convexHull(np.vstack(parts))
    corners = (pixels + np.array([[0, 0], [1, 0], [1, 1], [0, 1]])).reshape(-1, 2)
    return Hull(region.to_frame(corners / mask.shape[::-1] - 0.5))
