"""Compressive features of a rotated box at many offsets, by either kind of integration."""

import math
from typing import Protocol

import numpy as np

from structrack_core.arrays import Array, Image
from structrack_core.directional import build_quadtree, directional_means
from structrack_core.features.compressive import Projection, project
from structrack_core.geometry import RotatedBox, Size
from structrack_core.imaging.integrals import integral_image, upright_means
from structrack_core.patches import crop_grey


class Window(Protocol):
    """A box's surroundings, ready to be measured up to `reach` whole patch pixels from it."""

    def features(self, offsets: Array) -> Array:
        """FxN features of the box at N int64 offsets (x, y)."""
        ...

    def box_at(self, offset: Array) -> RotatedBox: ...


class WarpedWindow:
    """Samples the frame along the box's own axes, so that every rectangle is upright."""

    def __init__(
        self, projection: Projection, size: Size, image: Image, box: RotatedBox, reach: int
    ) -> None:
        self._projection, self._box, self._reach = projection, box, reach
        self._step = box.width / size[0]
        width, height = size[0] + 2 * reach, size[1] + 2 * reach
        region = box.resized(width * self._step, height * self._step)
        self._integral = integral_image(crop_grey(image, region, (width, height)))

    def features(self, offsets: Array) -> Array:
        means = upright_means(self._integral, self._projection.rectangles, offsets + self._reach)
        return project(self._projection, means)

    def box_at(self, offset: Array) -> RotatedBox:
        return self._box.moved(*(offset * self._step).tolist())


class QuadtreeWindow:
    """Leaves the frame upright and turns the rectangles, as SCT does."""

    def __init__(
        self,
        projection: Projection,
        size: Size,
        image: Image,
        box: RotatedBox,
        reach: int,
        threshold: float,
    ) -> None:
        self._projection, self._box = projection, box
        self._step = box.width / size[0]
        bounds = RotatedBox(0, 0, *size, box.angle).bounds()[2:]
        # An even margin keeps the box's corner on the pixel lattice when it is upright.
        width, height = (
            side + 2 * (reach + math.ceil((bound - side) / 2))
            for side, bound in zip(size, bounds, strict=True)
        )
        region = RotatedBox(box.cx, box.cy, width * self._step, height * self._step)
        self._tree = build_quadtree(crop_grey(image, region, (width, height)), threshold)

        corners, sides = projection.rectangles[:, :2], projection.rectangles[:, 2:]
        placed = RotatedBox(width / 2, height / 2, *size, box.angle)
        centres = placed.to_frame((corners + sides / 2) / size - 0.5)
        self._rectangles = np.column_stack([centres, sides, np.full(len(sides), box.angle)])

    def features(self, offsets: Array) -> Array:
        return project(self._projection, directional_means(self._tree, self._rectangles, offsets))

    def box_at(self, offset: Array) -> RotatedBox:
        x, y = (offset * self._step).tolist()
        return self._box._replace(cx=self._box.cx + x, cy=self._box.cy + y)
