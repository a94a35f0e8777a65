"""Users' single-object trackers, behind the interface of a `MultiTracker`."""

from collections.abc import Callable, Hashable, KeysView
from typing import Any, Protocol

from structrack.regions import Region, parse_region
from structrack_core.arrays import Array
from structrack_core.geometry import size_of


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

    def add(self, key: Hashable, image: Array, region: Region) -> None:
        region = parse_region(region, size_of(image))
        if region.kind == "polygon" and not self.takes_any_region:
            region = Region.from_box(region.rotated.upright().bounds())
        self._idle = self._idle or [self._new_tracker()]
        given = region.plain(size_of(image)) if self.takes_any_region else region.box
        self._idle[0].init(image, given)
        self._busy[key] = self._idle.pop(0)

    def update(self, image: Array) -> dict[Hashable, Any]:
        return {key: tracker.update(image) for key, tracker in self._busy.items()}

    def remove(self, key: Hashable) -> None:
        self._idle.append(self._busy.pop(key))

    def keys(self) -> KeysView[Hashable]:
        return self._busy.keys()

    def _new_tracker(self) -> Trackable:
        tracker = self._factory()
        if not all(callable(getattr(tracker, name, None)) for name in ("init", "update")):
            raise TypeError(f"a tracker needs init and update, which {type(tracker)} lacks")
        if hasattr(tracker, "warm_up"):
            tracker.warm_up()
        return tracker
