"""Users' single-object trackers, behind the interface of a `MultiTracker`."""

from collections.abc import Callable, Hashable, KeysView
from typing import Any, Protocol

import cv2

from structrack.regions import Region, parse_region
from structrack.server.opencv_trackers import OpenCVTracker, is_opencv
from structrack_core.arrays import Array
from structrack_core.geometry import size_of
from structrack_core.imaging.levels import Stretch


class Trackable(Protocol):
    """What `serve` needs of a tracker; docs/own-tracker.md lists the optional members."""

    def init(self, image: Any, region: Any, /) -> Any: ...

    def update(self, image: Any, /) -> Any: ...


class OwnTrackers:
    """One tracker for each target. The first is made at once; a removed target's is used again."""

    def __init__(self, factory: Callable[[], Trackable]) -> None:
        self._factory = factory
        self._idle = [self._new_tracker()]
        self._busy: dict[Hashable, Trackable] = {}
        self.rotates: bool = getattr(self._idle[0], "rotates", False)
        self.takes_any_region: bool = getattr(self._idle[0], "takes_any_region", False)
        self._takes_raw_frames: bool = getattr(self._idle[0], "takes_raw_frames", False)

    def add(self, key: Hashable, image: Array, region: Region) -> None:
        region = parse_region(region, size_of(image))
        if region.kind == "polygon" and not self.takes_any_region:
            region = Region.from_box(region.rotated.upright().bounds())
        self._idle = self._idle or [self._new_tracker()]
        given = region.plain(size_of(image)) if self.takes_any_region else region.box
        if not self._busy:
            self._stretch = Stretch(image)
        picture = self._picture(image)
        try:
            self._idle[0].init(picture, given)
        except (cv2.error, TypeError):
            if self.takes_any_region or isinstance(self._idle[0], OpenCVTracker):
                raise
            # It may slice with the box, or hand it to OpenCV. Any other fault is raised again.
            self._idle[0] = OpenCVTracker(self._idle[0], self._factory)
            self._idle[0].init(picture, given)
        self._busy[key] = self._idle.pop(0)

    def update(self, image: Array) -> dict[Hashable, Any]:
        picture = self._picture(image) if self._busy else image
        return {key: tracker.update(picture) for key, tracker in self._busy.items()}

    def remove(self, key: Hashable) -> None:
        self._idle.append(self._busy.pop(key))

    def keys(self) -> KeysView[Hashable]:
        return self._busy.keys()

    def _picture(self, image: Array) -> Array:
        return image if self._takes_raw_frames else self._stretch.bgr(image)

    def _new_tracker(self) -> Trackable:
        tracker = self._factory()
        if not all(callable(getattr(tracker, name, None)) for name in ("init", "update")):
            raise TypeError(f"a tracker needs init and update, which {type(tracker)} lacks")
        if hasattr(tracker, "warm_up"):
            tracker.warm_up()
        return OpenCVTracker(tracker, self._factory) if is_opencv(tracker) else tracker
