"""ALOV300++: imagedata++/KIND/NAME/, and beside it KIND/NAME.ann for about every fifth frame."""

from collections.abc import Iterator
from pathlib import Path

from structrack.media.fields import Lines, naming, parse_number, read_text
from structrack.media.tracks import Annotation, Track, box_or_absent, frame_number
from structrack.vot.datasets.base import (
    ONLY_OBJECT,
    Dataset,
    Sequence,
    files_in,
    images_between,
    rows_of,
)

IMAGES, ANNOTATIONS = "imagedata++", "alov300++_rectangleAnnotation_full"


class Alov(Dataset):
    title = "ALOV"

    def is_here(self) -> bool:
        return (self.path / IMAGES).is_dir() and (self.path / ANNOTATIONS).is_dir()

    def sequences(self) -> Iterator[Sequence]:
        for file in files_in(self.path / ANNOTATIONS, "*/*.ann"):
            track = _read(file)
            first = min(track.entries)  # a tracker has nothing to start on before it
            frames = images_between(self.path / IMAGES / file.parent.name / file.stem, first)
            numbers = range(first, first + len(frames))
            if (last := max(track.entries)) not in numbers:
                raise ValueError(f"{file} annotates frame {last}, but there are {numbers[-1]}")
            sequence = Sequence(file.stem, frames, {ONLY_OBJECT: rows_of(track, numbers)})
            yield sequence.tagged([file.parent.name.partition("-")[2] or file.parent.name])


def _read(file: Path) -> Track:
    """A row is a frame and the corners of an upright box, in any order."""
    entries: dict[int, Annotation] = {}
    with naming(file), Lines(read_text(file)) as lines:
        for fields in filter(None, lines.rows()):
            if len(fields) != 9:
                raise ValueError(f"expected a frame and four corners, found {len(fields)} numbers")
            frame, *corners = map(parse_number, fields)
            xs, ys = corners[::2], corners[1::2]
            box = box_or_absent(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))
            entries[frame_number(frame)] = box
        if not entries:
            raise ValueError("there are no annotation rows")
    return Track(entries)
