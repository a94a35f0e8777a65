"""Trackers with OpenCV's interface, served as they are."""

import sys
from collections.abc import Callable
from typing import Any

import cv2

from structrack.regions import RegionError
from structrack_core.arrays import Array
from structrack_core.geometry import Box, size_of

# OpenCV's MIL never returns from a smaller box, and needs background beside a large one.
SMALLEST_SIDE, ROOM = 5, 10  # pixels


def is_opencv(thing: object) -> bool:
    """Whether it is one of OpenCV's own classes, or an instance of one."""
    kind = thing if isinstance(thing, type) else type(thing)
    return kind.__module__.partition(".")[0] == "cv2"


class OpenCVTracker:
    """Such a tracker takes whole pixels inside the frame, and may start only once."""

    def __init__(self, unused: Any, factory: Callable[[], Any]) -> None:
        self._tracker, self._factory = unused, factory
        self._is_used = False

    def init(self, image: Array, box: Box) -> None:
        if self._is_used:
            self._tracker = self._factory()
        self._is_used = True
        width, height = size_of(image)
        (x, w), (y, h) = _fitted(box[0], box[2], width), _fitted(box[1], box[3], height)
        if self._tracker.init(image, (x, y, w, h)) is False:  # only the legacy ones answer
            print(f"structrack: the tracker did not start on {x, y, w, h}", file=sys.stderr)
            raise RegionError("the tracker did not start")

    def update(self, image: Array) -> Any:
        try:
            return self._tracker.update(image)
        except cv2.error as error:  # how several of them say that the box has left the frame
            print(f"structrack: the target counts as lost, after {error}", file=sys.stderr)
            return None


def _fitted(start: float, length: float, limit: int) -> tuple[int, int]:
    """The start and length of the part inside the frame, along one axis."""
    low, high = max(round(start), 0), min(round(start + length), limit)
    side = min(max(min(high - low, limit - ROOM), SMALLEST_SIDE), limit)
    return min(max((low + high - side) // 2, 0), limit - side), side
