"""Where each target starts: from typed numbers, mask images, annotations or the mouse."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from structrack.media.alignment import read_aligned
from structrack.media.annotations import read_tracks
from structrack.media.fields import naming
from structrack.media.folders import FRAME_FOLDERS
from structrack.media.formats.masks import read_masks
from structrack.media.sources import ImageFolder, VideoFile
from structrack.media.tracks import Clip, Track
from structrack.regions import Region
from structrack_core.geometry import size_of


class Start(NamedTuple):
    frame: int
    region: Region
    name: str = ""  # in the file that it came from, if that holds several


@dataclass
class Starts:
    """The targets come in this order."""

    shapes: list[Region]
    masks: list[Path]
    annotations: list[Path]
    row: int | None = None  # of each annotated target, from 1, in place of the first frame's

    def __len__(self) -> int:
        return len(self.shapes) + len(self.masks) + len(self.annotations)

    def locate(
        self, path: Path, source: ImageFolder | VideoFile, first: int | None, last: int | None
    ) -> tuple[int, int | None, list[Start]]:
        """The first and last frame to track, which OTB's annotations narrow, and the starts."""
        files = self.masks + self.annotations
        clip = _clip(path, source) if files else Clip((0, 0))
        annotated = {}
        for file in self.annotations:
            if self.row or isinstance(source, VideoFile):  # whose length is an estimate
                annotated[file] = read_tracks(file, clip).tracks
            else:
                frames, annotated[file] = read_aligned(file, clip, "choose a row with --row")
                first, last = first or frames[0], last or frames[-1]
        first = first or 1
        starts = [Start(first, shape) for shape in self.shapes]
        for file in self.masks:
            with naming(file):
                tracks = read_masks({first: file}, clip).tracks
            starts += _earliest(file, tracks, first, last)
        for file in self.annotations:
            tracks = annotated[file]
            if self.row:
                tracks = _row_as_frame(file, tracks, self.row, first)
            starts += _earliest(file, tracks, first, last)
        return first, last, starts


def _clip(path: Path, source: ImageFolder | VideoFile) -> Clip:
    if isinstance(source, ImageFolder):
        folder = source.files[0].absolute().parent
        name = folder.parent.name if folder.name in FRAME_FOLDERS else folder.name
        return Clip.of_images(source.files, name)
    (frame,) = VideoFile(path).frames(1, 1)
    return Clip(size_of(frame.image), source.length, path.name)


def _earliest(file: Path, tracks: dict[str, Track], first: int, last: int | None) -> list[Start]:
    """Each target that is seen between these frames, where it is first seen."""
    starts = [
        Start(*found, name if len(tracks) > 1 else "")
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
