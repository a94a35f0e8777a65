"""What every annotation format is read into: named tracks of regions, by frame."""

import math
import re
from collections.abc import Collection, Container
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from structrack.media.images import read_image
from structrack.regions import Region
from structrack_core.arrays import Array
from structrack_core.geometry import Size, size_of

ONLY_TARGET = ""  # the name in a file that names no targets
MAX_FRAME = 10_000_000


class Code(Enum):
    """VOT's rows that are no region."""

    UNKNOWN = 0  # not annotated
    INVISIBLE = 1  # kept apart from None, so that the toolkit gets back what it wrote


Annotation = Region | Code | None  # None is "absent"


@dataclass
class Track:
    """One target. `track[frame]` answers for any frame, counted from 1."""

    entries: dict[int, Annotation] = field(default_factory=dict)
    complete: Container[int] = ()  # frames in which no entry means absent, and not unannotated

    def __getitem__(self, frame: int) -> Annotation:
        return self.entries.get(frame, None if frame in self.complete else Code.UNKNOWN)

    def first_region(self, first: int = 1, last: int | None = None) -> tuple[int, Region] | None:
        """The earliest frame in this range that shows the target, and the region there."""
        shown = (
            (frame, entry)
            for frame, entry in self.entries.items()
            if isinstance(entry, Region) and first <= frame <= (last or frame)
        )
        return min(shown, default=None)


class Annotations(NamedTuple):
    tracks: dict[str, Track]
    rows: int | None = None  # their number, where only a row's position gives its frame


@dataclass
class Clip:
    """What a reader may need to know of the frames that a file describes."""

    size: Size
    length: int = 0  # 0 if unknown; a video's may be an estimate
    name: str = ""
    files: list[Path] = field(default_factory=list)  # none for a video

    @classmethod
    def of_images(cls, files: list[Path], name: str = "") -> Self:
        return cls(size_of(read_image(files[0])), len(files), name, files)

    @cached_property
    def stems(self) -> dict[str, int]:
        return {file.stem: number for number, file in enumerate(self.files, start=1)}

    def frames_named(self, stems: Collection[str]) -> dict[str, int]:
        """The frame that each file belongs to: the image of its name, or else by its number."""
        if all(stem in self.stems for stem in stems):
            return {stem: self.stems[stem] for stem in stems}
        numbers = {}
        for stem in stems:
            if not (digits := re.search(r"[0-9]+(?=[^0-9]*$)", stem)):
                raise ValueError(f"{stem!r} is neither the name nor the number of a frame")
            numbers[stem] = int(digits[0])
        if len(set(numbers.values())) < len(numbers):
            raise ValueError("two file names end in the same frame number")
        is_cvats = all(re.fullmatch(r"frame_[0-9]{6}", stem) for stem in stems)
        shift = is_cvats or 0 in numbers.values()
        return {stem: frame_number(number) + shift for stem, number in numbers.items()}

    def check_size(self, what: str, size: Size) -> None:
        if size != self.size:
            raise ValueError("{} {}x{}, but the frames are {}x{}".format(what, *size, *self.size))


class Collector:
    """Gathers rows that state their frame, in any order."""

    def __init__(self) -> None:
        self._entries: dict[str, dict[int, Annotation]] = {}

    def add(self, frame: int, target: str, annotation: Annotation) -> None:
        entries = self._entries.setdefault(target, {})
        if frame in entries:
            raise ValueError(
                f"a second row for frame {frame}"
                + (f" and target {target!r}" if target else "")
                + "; each object needs an id of its own, in a column `target`"
            )
        entries[frame] = annotation

    def frames(self) -> set[int]:
        return set().union(*self._entries.values())

    def annotations(self, complete: Collection[int] = ()) -> Annotations:
        """A file that has a frame 0 counts from 0. `complete` is in the file's own numbers."""
        shift = 0 in complete or any(0 in entries for entries in self._entries.values())
        complete = {frame + 1 for frame in complete} if shift else complete
        tracks = {
            name: Track({frame + shift: entries[frame] for frame in sorted(entries)}, complete)
            for name, entries in self._entries.items()
        }
        return Annotations(tracks)


def by_position(rows: list[Annotation], empty: Collection[int], length: int) -> Annotations:
    """One target, with a row for each frame.

    The `empty` rows, by index, hold only separators: absences, unless the clip's length shows that
    they are a spreadsheet's spacing.
    """
    if len(rows) - len(empty) in (1, length) and len(rows) != length:
        rows = [row for index, row in enumerate(rows) if index not in empty]
    else:
        while len(rows) > length and len(rows) - 1 in empty:
            rows.pop()
    return Annotations({ONLY_TARGET: Track(dict(enumerate(rows, start=1)))}, len(rows))


def spanned(frames: Collection[int]) -> range:
    """From the first of the frames to the last, at the step that they keep."""
    first = min(frames, default=1)
    step = math.gcd(*(frame - first for frame in frames)) or 1
    return range(first, max(frames, default=0) + 1, step)


def frame_number(value: float) -> int:
    if not (0 <= value <= MAX_FRAME and value == int(value)):
        raise ValueError(f"{value:g} is not a frame number from 0 to {MAX_FRAME:,}")
    return int(value)


def box_or_absent(x: float, y: float, width: float, height: float) -> Region | None:
    return Region.from_box((x, y, width, height)) if width > 0 and height > 0 else None


def polygon_or_absent(points: Array) -> Region | None:
    """Nx2."""
    return Region.from_points(points) if np.ptp(points, axis=0).all() else None
