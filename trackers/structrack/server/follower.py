"""Follows one object, and turns any tracker's answers into replies that the toolkit can take."""

import math
from typing import Any, Protocol

import numpy as np

from structrack.regions import RegionError, parse_region
from structrack.result import Result
from structrack.server.connection import Reply
from structrack.shapes import Shape, answer, as_region
from structrack.tracker import Tracker
from structrack_core.arrays import Array
from structrack_core.geometry import Size, size_of

ABSENT: Reply = (None, 0.0)


class Trackable(Protocol):
    """What `serve` needs of a tracker; docs/own-tracker.md lists the optional members."""

    def init(self, image: Any, region: Any, /) -> Any: ...

    def update(self, image: Any, /) -> Any: ...


class Follower:
    def __init__(self, tracker: Any, long_term: bool) -> None:
        if not all(callable(getattr(tracker, name, None)) for name in ("init", "update")):
            raise TypeError(f"a tracker needs init and update, which {type(tracker)} lacks")
        self._tracker = tracker
        self._long_term = long_term
        self._rotates = getattr(tracker, "rotates", False)
        self._takes_any_region = getattr(tracker, "takes_any_region", isinstance(tracker, Tracker))
        self._kind = "rectangle"
        self._last: Shape | None = None  # None while there is nothing to follow
        if hasattr(tracker, "warm_up"):
            tracker.warm_up()

    def start(self, image: Array, shape: Shape | None) -> Reply:
        """An unusable region makes the object absent until the next start."""
        self._last = None
        if shape is None:
            return ABSENT
        region = as_region(shape, size_of(image))
        try:
            parsed = parse_region(region, size_of(image))
            box = parsed.rotated.upright().bounds() if parsed.kind == "polygon" else parsed.box
            self._tracker.init(image, region if self._takes_any_region else box)
        except RegionError:
            return ABSENT
        self._kind = parsed.kind if self._takes_any_region else "rectangle"
        self._last = shape
        return shape, 1.0

    def follow(self, image: Array) -> Reply:
        if self._last is None:
            return ABSENT
        result = self._tracker.update(image)
        shape: Shape | None
        if isinstance(result, Result):
            shape = answer(result, self._kind, self._rotates)
        else:
            shape = _foreign_shape(result, size_of(image))
        if shape is None:
            confidence, visible = 0.0, False
        else:
            self._last = shape
            confidence = float(getattr(result, "confidence", 1.0))
            visible = getattr(result, "visible", True)
        reported = self._last if visible or not self._long_term else None
        return reported, confidence if math.isfinite(confidence) else 0.0


def _foreign_shape(result: Any, frame_size: Size) -> Shape | None:
    """What a tracker that builds no `Result` answered; None when it has no usable region."""
    region = getattr(result, "box", result)
    if isinstance(region, tuple) and len(region) == 2:  # OpenCV's (found, box)
        region = region[1] if region[0] else None
    if region is None:
        return None
    values = np.asarray(region)
    if values.dtype.kind not in "buif" or values.size < 4:
        raise TypeError(f"update must return a Result, box, polygon, mask or None, not {result!r}")
    try:
        parsed = parse_region(values, frame_size)
    except RegionError:
        return None
    if parsed.kind == "polygon":
        return values.reshape(-1, 2).astype(float)
    return parsed.mask or parsed.box
