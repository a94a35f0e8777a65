"""What a tracker answers for one frame."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from structrack_core.arrays import Array
from structrack_core.geometry import Box, RotatedBox, Size
from structrack_core.imaging.masks import MaskPatch, fill_box


class Result:
    """The target in one frame, in pixels from the frame's top left corner."""

    def __init__(
        self,
        rotated: RotatedBox,
        frame_size: Size,
        confidence: float = 1.0,
        visible: bool = True,
        box: Box | None = None,
        segment: Callable[[], MaskPatch] | None = None,
    ) -> None:
        """`box` defaults to the bounds of `rotated`; `segment` builds the mask when asked."""
        self.rotated = rotated
        self.frame_size = frame_size
        self.confidence = float(confidence)
        self.visible = bool(visible)
        x, y, width, height = map(float, box or rotated.bounds())
        self.box: Box = (x, y, width, height)
        self._segment = segment

    @property
    def polygon(self) -> Array:
        """4x2 corners of the rotated box."""
        return self.rotated.corners()

    @property
    def angle(self) -> float:
        """Degrees, clockwise on the screen."""
        return math.degrees(self.rotated.angle)

    @cached_property
    def mask_patch(self) -> MaskPatch:
        """The mask, cropped to its bounds; far cheaper than `mask`."""
        patch = self._segment() if self._segment else None
        if patch is None or patch.is_empty:
            patch = fill_box(self.rotated, self.frame_size)
        return patch.trimmed()

    @cached_property
    def mask(self) -> Array:
        """HxW uint8, 1 on the target: the filled polygon unless the tracker segments."""
        pixels, x, y = self.mask_patch
        mask = np.zeros(self.frame_size[::-1], np.uint8)
        mask[y : y + pixels.shape[0], x : x + pixels.shape[1]] = pixels
        return mask

    def __repr__(self) -> str:
        box = ", ".join(f"{value:.1f}" for value in self.box)
        return (
            f"Result(box=({box}), angle={self.angle:.1f}, "
            f"confidence={self.confidence:.2f}, visible={self.visible})"
        )


class Internals(NamedTuple):
    """What the last decision rested on, as outlines in frame coordinates, for drawing."""

    superpixels: Sequence[Array] = ()
    candidates: Sequence[Array] = ()
    filter_box: Array | None = None
