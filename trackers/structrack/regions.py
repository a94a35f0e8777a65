"""Read the region that starts a tracker: a box, a polygon or a mask."""

from typing import Any, Literal, NamedTuple

import numpy as np

from structrack_core.arrays import Array
from structrack_core.geometry import Box, RotatedBox, Size, shared_area, size_of
from structrack_core.imaging.masks import MaskPatch

ACCEPTED = "(x, y, w, h), three or more (x, y) points, or a mask of the frame's size"
LARGEST_COORDINATE = 1e6


class RegionError(ValueError):
    """The region cannot start a tracker."""


class Region(NamedTuple):
    """A checked first region."""

    kind: Literal["rectangle", "polygon", "mask"]
    rotated: RotatedBox  # upright, unless the region is a polygon
    box: Box  # upright bounds
    mask: MaskPatch | None = None


def parse_region(region: Any, frame_size: Size) -> Region:
    """Check a region against a frame of this (width, height)."""
    try:
        values = np.asarray(region)
        if values.dtype.kind not in "buif":
            raise TypeError
    except (TypeError, ValueError):
        raise RegionError(f"a region is {ACCEPTED}; got {region!r:.60}") from None
    if not np.isfinite(values).all():
        raise RegionError("the region contains NaN or infinity")
    if values.shape in (frame_size[::-1], (*frame_size[::-1], 1)):
        return _from_mask(values.reshape(frame_size[::-1]))

    shape, values = values.shape, values.squeeze().astype(np.float64)
    is_points = values.ndim == 1 or (values.ndim == 2 and values.shape[1] == 2)
    if values.shape != (4,) and not (is_points and values.size >= 6 and values.size % 2 == 0):
        raise RegionError(f"a region is {ACCEPTED}, {frame_size[::-1]}; got shape {shape}")
    if np.abs(values).max() > LARGEST_COORDINATE:
        raise RegionError(f"the region has a coordinate beyond {LARGEST_COORDINATE:.0f}")
    parsed = _from_box(values) if values.shape == (4,) else _from_points(values.reshape(-1, 2))
    if shared_area(parsed.rotated, RotatedBox.from_box((0, 0, *frame_size))) == 0:
        raise RegionError("the region lies wholly outside the {}x{} frame".format(*frame_size))
    return parsed


def _from_box(values: Array) -> Region:
    x, y, width, height = values.tolist()
    if width <= 0 or height <= 0:
        raise RegionError(f"the box's width and height must be positive; got {width:g}x{height:g}")
    return Region("rectangle", RotatedBox.from_box(values), (x, y, width, height))


def _from_points(points: Array) -> Region:
    # Rounded, so that float32 transport and further points along the edges change nothing.
    fitted = RotatedBox.enclosing(points.astype(np.float32))
    cx, cy, width, height = (round(value * 64) / 64 for value in fitted[:4])
    rotated = RotatedBox(cx, cy, width, height, round(fitted.angle, 5))
    if rotated.side == 0:
        raise RegionError("the polygon has zero area")
    return Region("polygon", rotated, rotated.bounds())


def _from_mask(values: Array) -> Region:
    patch = MaskPatch(np.ascontiguousarray(values > 0).view(np.uint8), 0, 0).trimmed()
    if patch.is_empty:
        raise RegionError("the mask is empty")
    x, y, width, height = map(float, (patch.x, patch.y, *size_of(patch.pixels)))
    box = (x, y, width, height)
    return Region("mask", RotatedBox.from_box(box), box, patch)


def trackable(region: Region, frame_size: Size) -> Region:
    """The region with sides of at least a pixel, cut off one frame's length beyond the frame."""
    box = region.rotated
    limits = np.array(frame_size)
    corners = box.corners()
    if (corners < -limits).any() or (corners > 2 * limits).any():
        box = RotatedBox.enclosing(corners.clip(-limits, 2 * limits))
    return region._replace(rotated=box.at_least(1.0))
