"""Regions as they travel in files and over TraX, and the shape in which a tracker answers."""

import numpy as np

from structrack.result import Result
from structrack_core.arrays import Array
from structrack_core.geometry import Box, RotatedBox, Size
from structrack_core.imaging.masks import MaskPatch

Shape = Box | Array | MaskPatch  # the array holds the Nx2 points of a polygon


def as_region(shape: Shape, frame_size: Size) -> Box | Array:
    """The shape as `init` takes it: a mask is laid on the whole frame."""
    if not isinstance(shape, MaskPatch):
        return shape
    width, height = frame_size
    left, top = max(shape.x, 0), max(shape.y, 0)
    mask = np.zeros((height, width), np.uint8)
    window = mask[top:, left:]
    pixels = shape.pixels[top - shape.y :, left - shape.x :][: window.shape[0], : window.shape[1]]
    window[: pixels.shape[0], : pixels.shape[1]] = pixels != 0
    return mask


def answer(result: Result, start_kind: str, rotates: bool) -> Shape:
    """The result in the kind of region that the tracker was started with; never empty."""
    if start_kind == "mask" and not result.mask_patch.is_empty:
        return result.mask_patch
    if start_kind == "polygon":
        return result.polygon
    if rotates:
        # The toolkit counts a polygon's far edges as inside, and a rectangle's as outside.
        box = result.rotated
        width, height = max(box.width - 1, box.width / 2), max(box.height - 1, box.height / 2)
        return RotatedBox(box.cx - 0.5, box.cy - 0.5, width, height, box.angle).corners()
    return result.box
