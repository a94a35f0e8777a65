"""Carries trackers through the frames in one direction, each from its key to the next."""

import math
from collections.abc import Callable
from typing import cast

from structrack.media.sources import Frame
from structrack.multitracker import MultiTracker
from structrack.regions import Region
from structrack.result import Result
from structrack.video.keys.join import Trace
from structrack.video.target import Explained


class Sweep:
    """Targets with the same two keys share a tracker, and so do all that have no further key."""

    def __init__(self, new_trackers: Callable[[], MultiTracker], explains: bool) -> None:
        self._new_trackers, self._explains = new_trackers, explains
        self._running: dict[tuple[int, float], MultiTracker] = {}  # by first and last frame
        self._idle: list[MultiTracker] = []
        self._traces: dict[int, Trace | None] = {}

    def begin(
        self, frame: Frame, stop: float, target: int, key: Region, trace: Trace | None
    ) -> Result:
        """Track the target from this frame up to and including frame `stop`."""
        leg = (frame.number if stop < math.inf else 0, stop)
        if leg not in self._running:
            self._running[leg] = self._idle.pop() if self._idle else self._new_trackers()
        trackers, self._traces[target] = self._running[leg], trace
        return self._noted(trackers, target, trackers.add(target, frame.image, key))

    def advance(self, frame: Frame) -> dict[int, Result]:
        found = {}
        for leg, trackers in list(self._running.items()):
            for target, result in cast(dict[int, Result], trackers.update(frame.image)).items():
                found[target] = self._noted(trackers, target, result)
            if leg[1] == frame.number:
                self._retire(leg)
        return found

    def stop(self) -> None:
        for leg in list(self._running):
            self._retire(leg)

    def _retire(self, leg: tuple[int, float]) -> None:
        trackers = self._running.pop(leg)
        for target in list(trackers.keys()):
            trackers.remove(target)
        self._idle.append(trackers)

    def _noted(self, trackers: MultiTracker, target: int, result: Result) -> Result:
        if trace := self._traces[target]:
            trace.add(result)
        return Explained(result, trackers.internals(target)) if self._explains else result
