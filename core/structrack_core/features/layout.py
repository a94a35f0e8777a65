"""How a target lies on the cells of its feature maps."""

from typing import NamedTuple

import numpy as np

from structrack_core.arrays import Array
from structrack_core.compute.fourier import centred
from structrack_core.geometry import RotatedBox


class Layout(NamedTuple):
    """How a target lies on its maps. It is fixed, so the maps stretch and turn with the box."""

    target: tuple[float, float]  # the box's width and height in cells
    taps: tuple[int, int]  # columns and rows of the cells that describe it

    def region(self, box: RotatedBox, columns: int, rows: int) -> RotatedBox:
        """The part of the frame that maps of this size show."""
        return box.resized(box.width * columns / self.target[0], box.height * rows / self.target[1])

    def focus(self, falloff: float) -> Array:
        """float32 weights of the taps, which sum to 1 and fall away from the centre."""
        weights = np.exp(-falloff * self.squared_radii())
        return np.asarray(weights / weights.sum(), np.float32)

    def squared_radii(self) -> Array:
        """For each tap; 1 on the ellipse in the box."""
        x, y = (
            centred(count, 2 / side) for count, side in zip(self.taps, self.target, strict=True)
        )
        return np.asarray(x**2 + y[:, None] ** 2)
