"""A run that can step back and be corrected. It knows nothing of the window."""

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from structrack.media.sources import Frame, Source
from structrack.multitracker import MultiTracker
from structrack.regions import Clicks, Region
from structrack.result import Result
from structrack.video.keys.labelling import Job
from structrack.video.keys.ledger import Ledger
from structrack.video.keys.reel import Reel
from structrack.video.target import Absent, Explained, Given
from structrack_core.geometry import size_of

BLOCK = 25  # frames that are read at once from beyond the reel's memory


@dataclass
class _Follower:
    """One target's tracker, which a correction of another leaves alone."""

    slot: int  # in the ledger
    trackers: MultiTracker
    reached: int = 0  # the last frame whose result stands


class Review:
    """Tracks forwards from each target's latest key. `job.keys` takes the corrections."""

    def __init__(self, job: Job, source: Source, frames: Iterator[Frame]) -> None:
        self._job, self._frames, self.is_live = job, frames, source.live
        self._reel, self._ledger = Reel(source), Ledger()
        self._followers: dict[Hashable, _Follower] = {}
        self._block: dict[int, Frame] = {}
        while self._read() and self.frame.number < job.first:
            self._reel.forget(self.frame.number)

    @property
    def is_at_newest(self) -> bool:
        return self.frame.number == self._reel.places[-1][0]

    def forward(self) -> bool:
        """False at the end."""
        if self.is_at_newest:
            return self._read()
        self._visit(self._index() + 1)
        return True

    def back(self, count: int) -> None:
        self._visit(max(self._index() - count, 0))

    def correct(self, name: Hashable, key: Region | None) -> None:
        """A key in this frame, for a target that may be new."""
        number = self.frame.number
        self._job.keys.setdefault(name, {})[number] = key
        self._follower(name).reached = number - 1
        self._show(self.frame)

    def close(self) -> None:
        self._reel.close()
        self._ledger.close()

    def _index(self) -> int:
        return bisect_left(self._reel.places, (self.frame.number,))

    def _read(self) -> bool:
        if (frame := next(self._frames, None)) is None:
            return False
        reel = self._reel
        if self.is_live and len(reel.places) >= reel.capacity:  # it may never end
            self._ledger.forget(oldest := reel.places[0][0])
            reel.forget(oldest)
        reel.keep(frame)
        self._show(frame)
        return True

    def _visit(self, index: int) -> None:
        places = self._reel.places
        number = places[index][0]
        if number not in self._block:
            reach = 0 if self._reel.holds(number) else min(BLOCK, self._reel.capacity // 2)
            step = reach if number > self.frame.number else -reach
            first, last = sorted((number, number + step))
            self._block.clear()
            self._block = {frame.number: frame for frame in self._reel.backwards(last, first)}
        self._show(self._block[number])

    def _show(self, frame: Frame) -> None:
        for name in self._job.keys:
            follower = self._follower(name)
            if follower.reached < frame.number:
                follower.reached = frame.number
                self._ledger.put(frame.number, self._follow(name, frame), follower.slot)
        stored, absent = self._ledger.get(frame.number), Absent(size_of(frame.image))
        self.frame = frame
        self.results: dict[Hashable, Result] = {
            name: stored.get(each.slot, absent) for name, each in self._followers.items()
        }

    def _follow(self, name: Hashable, frame: Frame) -> Result:
        trackers, keys = self._followers[name].trackers, self._job.keys[name]
        if frame.number not in keys:
            result = trackers.update(frame.image).get(name)
            if result and self._job.explains:
                return Explained(result, trackers.internals(name))
            return result or Absent(size_of(frame.image))
        if trackers.keys():
            trackers.remove(name)  # afresh, as when the run is repeated from the keys
        if (key := keys[frame.number]) is None:
            return Absent(size_of(frame.image))
        begun = trackers.add(name, frame.image, key)
        if isinstance(key, Clicks):
            key = keys[frame.number] = Region.from_mask(begun.mask_patch)
        return Given(key, size_of(frame.image))

    def _follower(self, name: Hashable) -> _Follower:
        if name not in self._followers:
            self._followers[name] = _Follower(len(self._followers), self._job.new_trackers())
        return self._followers[name]
