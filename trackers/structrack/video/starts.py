"""Where each target starts: from typed numbers, clicks, mask images or annotations."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from structrack.media.alignment import read_aligned
from structrack.media.annotations import read_tracks
from structrack.media.fields import naming
from structrack.media.formats.masks import read_masks
from structrack.media.sources import ImageFolder, Source
from structrack.media.tracks import Clip, Track
from structrack.regions import Clicks, Region


class Start(NamedTuple):
    frame: int
    name: str  # in the file that it came from, if it has one
    region: Region | Clicks


@dataclass
class Starts:
    """What the command's options say. The targets come in this order."""

    shapes: list[Region | Clicks] = field(default_factory=list)
    masks: list[Path] = field(default_factory=list)
    annotations: list[Path] = field(default_factory=list)
    keys: list[Any] = field(default_factory=list)  # files, or what a program gives in their place
    row: int | None = None  # of each annotated target, from 1, in place of the first frame's

    def files(self) -> list[Path]:
        named = (Path(each) for each in self.keys if isinstance(each, str | os.PathLike))
        return [*self.masks, *self.annotations, *named]

    def locate(
        self, source: Source, clip: Clip, first: int | None, last: int | None
    ) -> tuple[int, int | None, list[Start]]:
        """The first and last frame to track, which OTB's annotations narrow, and the starts."""
        annotated = {}
        for file in self.annotations:
            if self.row or not isinstance(source, ImageFolder):  # whose length is an estimate
                annotated[file] = read_tracks(file, clip).tracks
            else:
                frames, annotated[file] = read_aligned(file, clip, "choose a row with --row")
                first, last = first or frames[0], last or frames[-1]
        first = first or 1
        starts = [Start(first, "", shape) for shape in self.shapes]
        for file in self.masks:
            with naming(file):
                tracks = read_masks({first: file}, clip).tracks
            found = _earliest(file, tracks, first, last)
            starts += found if len(tracks) > 1 else [found[0]._replace(name="")]
        for file in self.annotations:
            tracks = annotated[file]
            if self.row:
                tracks = _row_as_frame(file, tracks, self.row, first)
            starts += _earliest(file, tracks, first, last)
        return first, last, starts


def names_of(starts: list[Start]) -> list[str]:
    """Each one's own name, or else its number; numbers throughout if two would be alike."""
    numbers = [str(number + 1) for number in range(len(starts))]
    names = [start.name or number for start, number in zip(starts, numbers, strict=True)]
    return names if len(set(names)) == len(names) else numbers


def origins(starts: list[Start], first: int) -> str:
    """What the rows do not show: a name that a target had to give up, and that it starts late."""
    parts = []
    for start, name in zip(starts, names_of(starts), strict=True):
        facts = [f"is {start.name!r}"] * (start.name not in ("", name))
        facts += [f"starts in frame {start.frame}"] * (start.frame != first)
        if facts:
            parts.append(f"target {name} {' and '.join(facts)}")
    return "; ".join(parts)


def _earliest(file: Path, tracks: dict[str, Track], first: int, last: int | None) -> list[Start]:
    """Each target that is seen between these frames, where it is first seen."""
    starts = [
        Start(found[0], name, found[1])
        for name, track in tracks.items()
        if (found := track.first_region(first, last))
    ]
    if not starts:
        raise ValueError(
            f"{file} shows no target from frame {first}{f' to {last}' if last else ' on'}; "
            "choose other --frames, or a row with --row"
        )
    return starts


def _row_as_frame(file: Path, tracks: dict[str, Track], row: int, frame: int) -> dict[str, Track]:
    rows = {name: list(track.entries.values()) for name, track in tracks.items()}
    if row > (count := max(map(len, rows.values()))):
        raise ValueError(f"{file} has no row {row}; it has {count}")
    chosen = {name: Track({frame: each[row - 1]}) for name, each in rows.items() if each[row - 1 :]}
    if not any(track.first_region() for track in chosen.values()):
        raise ValueError(f"{file}: the target is absent, or its box empty, in row {row}")
    return chosen
