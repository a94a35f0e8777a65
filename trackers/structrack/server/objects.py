"""The objects of a TraX session, and any tracker's answers as replies that the toolkit can take."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from structrack.multitracker import MultiTracker
from structrack.regions import Kind, Region, RegionError, parse_region
from structrack.result import Result
from structrack.server.connection import Reply
from structrack.server.own_trackers import OwnTrackers
from structrack_core.arrays import Array
from structrack_core.geometry import Size, size_of

ABSENT: Reply = (None, 0.0)


@dataclass
class _Followed:
    kind: Kind  # of its replies
    last: Region


class Objects:
    """Each object's key among the trackers is its place in the replies."""

    def __init__(self, trackers: MultiTracker | OwnTrackers, long_term: bool) -> None:
        self._trackers, self._long_term = trackers, long_term
        self._objects: list[_Followed | None] = []  # None if there was nothing to follow

    def clear(self) -> None:
        for key in list(self._trackers.keys()):
            self._trackers.remove(key)
        self._objects = []

    def add(self, image: Array, region: Region | None) -> Reply:
        """An unusable region makes the object absent until the next start."""
        self._objects.append(None)
        if region is None:
            return ABSENT
        try:
            self._trackers.add(len(self._objects) - 1, image, region)
        except RegionError:
            return ABSENT
        kind = region.kind if self._trackers.takes_any_region else "rectangle"
        self._objects[-1] = _Followed(kind, region)
        return region, 1.0

    def follow(self, image: Array) -> list[Reply]:
        results = self._trackers.update(image)
        return [
            self._reply(followed, results[key], size_of(image)) if followed else ABSENT
            for key, followed in enumerate(self._objects)
        ]

    def _reply(self, followed: _Followed, result: Any, frame_size: Size) -> Reply:
        region: Region | None
        if isinstance(result, Result):
            region = result.region(followed.kind, self._trackers.rotates)
        else:
            region = _region_in(result, frame_size)
        confidence, visible = 0.0, False
        if region:
            followed.last = region
            confidence = float(getattr(result, "confidence", 1.0))
            visible = getattr(result, "visible", True)
        reported = followed.last if visible or not self._long_term else None
        return reported, confidence if math.isfinite(confidence) else 0.0


def _region_in(result: Any, frame_size: Size) -> Region | None:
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
        return parse_region(values, frame_size)
    except RegionError:
        return None
