"""A region: the one form of a box, polygon or mask in files, over TraX and at a tracker's start."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from structrack_core.arrays import Array
from structrack_core.geometry import Box, RotatedBox, Size, shared_area, size_of
from structrack_core.imaging.masks import MaskPatch

ACCEPTED = "(x, y, w, h), three or more (x, y) points, or a mask of the frame's size"
LARGEST_COORDINATE = 1e6

Kind = Literal["rectangle", "polygon", "mask"]


class RegionError(ValueError):
    """The region cannot start a tracker."""


@dataclass(frozen=True)
class Region:
    """In frame pixels, and not yet checked against any frame."""

    kind: Kind
    # As in VOT's files: x, y, w, h; the points' x, y in turn; or a window's x, y, w, h and then the
    # run lengths of its background and object in turn, row by row.
    numbers: Array = field(hash=False)

    @classmethod
    def from_box(cls, box: Sequence[float] | Array) -> Self:
        return cls("rectangle", np.array(box, np.float64))

    @classmethod
    def from_points(cls, points: Any) -> Self:
        return cls("polygon", np.array(points, np.float64).ravel())

    @classmethod
    def from_mask(cls, patch: MaskPatch) -> Self:
        inside = patch.pixels.ravel() != 0
        changes = (inside[1:] != inside[:-1]).nonzero()[0] + 1
        ends = np.concatenate(([0, 0] if inside[:1].any() else [0], changes, [inside.size]))
        window = (patch.x, patch.y, *size_of(patch.pixels))
        return cls("mask", np.concatenate((window, ends[1:] - ends[:-1]), dtype=np.int32))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Region):
            return NotImplemented
        return self.kind == other.kind and np.array_equal(self.numbers, other.numbers)

    @property
    def box(self) -> Box:
        """Upright: the rectangle itself, the bounds of `rotated`, or the mask's window."""
        if self.kind == "polygon":
            return self.rotated.bounds()
        x, y, width, height = map(float, self.numbers[:4])
        return x, y, width, height

    @cached_property
    def rotated(self) -> RotatedBox:
        """The smallest box round a polygon; upright for the other kinds."""
        if self.kind != "polygon":
            return RotatedBox.from_box(self.box)
        # Rounded, so that float32 transport and further points along the edges change nothing.
        fitted = RotatedBox.enclosing(self.points.astype(np.float32))
        cx, cy, width, height = (round(value * 64) / 64 for value in fitted[:4])
        return RotatedBox(cx, cy, width, height, round(fitted.angle, 5))

    @property
    def points(self) -> Array:
        """Nx2: a polygon's own, or else the corners of `box`."""
        return self.numbers.reshape(-1, 2) if self.kind == "polygon" else self.rotated.corners()

    @property
    def mask(self) -> MaskPatch | None:
        """A mask's pixels, decoded on each call; None for the other kinds."""
        if self.kind != "mask":
            return None
        (x, y, width, height), runs = self.numbers[:4].tolist(), self.numbers[4:]
        pixels = np.zeros(width * height, np.uint8)
        pixels[: runs.sum()] = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
        return MaskPatch(pixels.reshape(height, width), x, y)

    def plain(self, frame_size: Size) -> Box | Array:
        """As users write it: a tuple, Nx2 points, or a mask of the frame's size."""
        if mask := self.mask:
            return mask.on_frame(frame_size)
        return self.points if self.kind == "polygon" else self.box


@dataclass(frozen=True)
class Clicks:
    """Points (x, y) on a target, and points that are not on it. For the trackers that segment."""

    points: Any
    exclude: Any = ()

    def checked(self, frame_size: Size) -> tuple[Array, Array]:
        """Both as Nx2."""
        points, exclude = (_clicked(each, frame_size) for each in (self.points, self.exclude))
        if not len(points):
            raise RegionError("there is no click on the target")
        return points, exclude


def _clicked(given: Any, frame_size: Size) -> Array:
    try:
        points = np.asarray(given, np.float64)
        if points.size and (points.ndim > 2 or points.shape[-1:] != (2,)):
            raise ValueError
    except (TypeError, ValueError):
        raise RegionError(f"clicks are points (x, y); got {given!r:.60}") from None
    points = points.reshape(-1, 2)
    for x, y in points:
        if not (0 <= x < frame_size[0] and 0 <= y < frame_size[1]):
            frame = "{}x{}".format(*frame_size)
            raise RegionError(f"the click at {x:g},{y:g} lies outside the {frame} frame")
    return points


def parse_region(given: Any, frame_size: Size) -> Region:
    """A Region, or what users write for one, checked against a frame of this (width, height)."""
    region = given if isinstance(given, Region) else _from_plain(given, frame_size)
    if mask := region.mask:
        seen = mask.within(frame_size).trimmed()
        if seen.is_empty:
            raise RegionError("the mask is empty")
        return Region.from_mask(seen)
    _require_finite(region.numbers)
    if np.abs(region.numbers).max() > LARGEST_COORDINATE:
        raise RegionError(f"the region has a coordinate beyond {LARGEST_COORDINATE:.0f}")
    width, height = region.rotated[2:4]
    if min(width, height) <= 0:
        if region.kind == "polygon":
            raise RegionError("the polygon has zero area")
        raise RegionError(f"the box's width and height must be positive; got {width:g}x{height:g}")
    if shared_area(region.rotated, RotatedBox.from_box((0, 0, *frame_size))) == 0:
        raise RegionError("the region lies wholly outside the {}x{} frame".format(*frame_size))
    return region


def _from_plain(given: Any, frame_size: Size) -> Region:
    try:
        values = np.asarray(given)
        if values.dtype.kind not in "buif":
            raise TypeError
    except (TypeError, ValueError):
        raise RegionError(f"a region is {ACCEPTED}; got {given!r:.60}") from None
    _require_finite(values)
    if values.shape in (frame_size[::-1], (*frame_size[::-1], 1)):
        inside = np.ascontiguousarray(values.reshape(frame_size[::-1]) > 0)
        return Region.from_mask(MaskPatch(inside.view(np.uint8), 0, 0).trimmed())
    shape, values = values.shape, values.squeeze()
    if values.shape == (4,):
        return Region.from_box(values)
    is_points = values.ndim == 1 or (values.ndim == 2 and values.shape[1] == 2)
    if not (is_points and values.size >= 6 and values.size % 2 == 0):
        raise RegionError(f"a region is {ACCEPTED}, {frame_size[::-1]}; got shape {shape}")
    return Region.from_points(values)


def _require_finite(values: Array) -> None:
    if not np.isfinite(values).all():
        raise RegionError("the region contains NaN or infinity")


def trackable(region: Region, frame_size: Size) -> RotatedBox:
    """Its box, with sides of at least a pixel, cut off one frame's length beyond the frame."""
    box = region.rotated
    limits = np.array(frame_size)
    corners = box.corners()
    if (corners < -limits).any() or (corners > 2 * limits).any():
        box = RotatedBox.enclosing(corners.clip(-limits, 2 * limits))
    return box.at_least(1.0)
