"""A sequence to import, and what a dataset's class provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Self

from structrack.media.alignment import read_aligned
from structrack.media.fields import naming, read_text
from structrack.media.folders import list_images, natural_order
from structrack.media.sources import DEFAULT_FPS
from structrack.media.tracks import Annotation, Clip, Code, Track
from structrack.regions import Region

ONLY_OBJECT = ""


@dataclass
class Sequence:
    name: str
    frames: list[Path] | Path  # image files, or a video
    objects: dict[str, list[Annotation]]  # a list of one row annotates only the first frame
    fps: float = DEFAULT_FPS
    tags: dict[str, list[bool]] = field(default_factory=dict)
    values: list[Path] = field(default_factory=list)  # the toolkit's *.value files
    skipped: int = 0  # frames at the start of the video and the value files that do not count

    @classmethod
    def of_images(cls, name: str, frames: list[Path], files: dict[str, Path]) -> Self:
        """With these annotation files, by the name of their object."""
        used, objects = read_objects(files, Clip.of_images(frames, name))
        return cls(name, frames[used.start - 1 : used.stop - 1], objects)

    def begin_with_an_object(self) -> None:
        """Leave out the frames before the first object, since the toolkit cannot run over them."""
        shown = (rows for name, rows in self.objects.items() if not name.startswith("_"))
        starts = [start for rows in shown if (start := first_seen(rows)) < len(rows)]
        self.skipped = skipped = min(starts, default=0)
        self.objects = {name: rows[skipped:] or [None] for name, rows in self.objects.items()}
        self.tags = {name: flags[skipped:] for name, flags in self.tags.items()}
        if isinstance(self.frames, list):
            self.frames = self.frames[skipped:]

    def tagged(self, attributes: Iterable[str]) -> Self:
        """With these attributes in every frame."""
        rows = max(map(len, self.objects.values()))
        self.tags |= {attribute: [True] * rows for attribute in attributes}
        return self


class Dataset(ABC):
    """A layout on disk. Every subclass is tried on each path, before the class that it refines."""

    known: ClassVar[list[type["Dataset"]]] = []
    title: ClassVar[str]

    def __init_subclass__(cls) -> None:
        Dataset.known.insert(0, cls)

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def is_here(self) -> bool:
        """Whether the path has this layout. Folders below it are then left to `sequences`."""

    @abstractmethod
    def sequences(self) -> Iterator[Sequence]:
        """Raises ValueError if frames and annotations do not agree."""


def read_objects(files: dict[str, Path], clip: Clip) -> tuple[range, dict[str, list[Annotation]]]:
    """The frames that count, and every object's rows. A file of several objects names them."""
    objects = {}
    for name, file in files.items():
        used, tracks = read_aligned(file, clip)
        if len(tracks) > 1:  # a track that never shows its object cannot be run
            tracks = {key: track for key, track in tracks.items() if track.first_region()} or tracks
        for key, track in tracks.items():
            label = "-".join(filter(None, (name, key.lstrip("_") or "object")))
            objects[label if len(tracks) > 1 else name] = rows_of(track, used)
    return used, objects


def first_seen(rows: list[Annotation]) -> int:
    """The index of the first region; the number of rows if there is none."""
    return next((index for index, row in enumerate(rows) if isinstance(row, Region)), len(rows))


def rows_of(track: Track, frames: range) -> list[Annotation]:
    rows = [track[frame] for frame in frames]
    return rows[:1] if all(row is Code.UNKNOWN for row in rows[1:]) else rows


def files_in(folder: Path, pattern: str) -> list[Path]:
    """In natural order, without hidden ones."""
    found = (path for path in sorted(folder.glob(pattern)) if not path.name.startswith("."))
    return sorted(found, key=natural_order)


def images_in(folder: Path) -> list[Path]:
    if not (frames := list_images(folder) if folder.is_dir() else []):
        raise ValueError(f"{folder} should hold the images of an annotated sequence; unpack them")
    return frames


def images_between(folder: Path, first: int, last: int | None = None) -> list[Path]:
    """By the numbers that they are named with, both included. `last` defaults to the highest."""
    numbered = {int(path.stem): path for path in images_in(folder) if path.stem.isdecimal()}
    numbers = range(first, (last or max([first, *numbered])) + 1)
    if (
        missing := next((number for number in numbers if number not in numbered), None)
    ) is not None:
        raise ValueError(f"{folder} lacks image number {missing}")
    if not numbers:
        raise ValueError(f"{folder}: no images lie between {first} and {last}")
    return [numbered[number] for number in numbers]


def words_in(file: Path) -> list[str]:
    """Whatever lies between commas, semicolons and white space."""
    with naming(file):
        return read_text(file).replace(",", " ").replace(";", " ").split()
