"""Any preset behind the interface of OpenCV's trackers."""

from typing import Any

from structrack.result import Result
from structrack.tracker import Tracker

Rect = tuple[int, int, int, int]


class OpenCVTracker:
    """Stands in for `cv2.TrackerCSRT_create()`. The name and options are those of `create`."""

    def __init__(self, name: str = "fusion", /, **options: Any) -> None:
        self._tracker = Tracker(name, **options)
        self.result: Result | None = None  # the last frame's, with all that a `Rect` leaves out

    def init(self, image: Any, boundingBox: Any) -> None:
        """Start on (x, y, w, h), or on any other region. Raises `RegionError` if it is empty."""
        self.result = self._tracker.init(image, boundingBox)

    def update(self, image: Any) -> tuple[bool, Rect]:
        """Whether the target is seen, and its box in whole pixels; zeros if it is not."""
        self.result = self._tracker.update(image)
        if not self.result.visible:
            return False, (0, 0, 0, 0)
        x, y, width, height = self.result.box
        left, top = round(x), round(y)
        return True, (left, top, max(round(x + width) - left, 1), max(round(y + height) - top, 1))

    def getTrackingScore(self) -> float:
        """The last frame's confidence, from 0 to 1; -1 before `init`, as in OpenCV."""
        return self.result.confidence if self.result else -1.0
