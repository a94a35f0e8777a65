"""DAVIS 2016 and 2017: JPEGImages/SIZE/NAME/, and a mask for each in Annotations/SIZE/NAME/."""

from collections.abc import Iterator
from pathlib import Path

from structrack.media.fields import naming
from structrack.media.formats.masks import read_masks
from structrack.media.tracks import Clip
from structrack.vot.datasets.base import (
    ONLY_OBJECT,
    Dataset,
    Sequence,
    files_in,
    images_between,
    images_in,
    rows_of,
    words_in,
)

SIZES = ("480p", "Full-Resolution", "1080p")  # the benchmark is scored on the first
FPS = 24


class Davis(Dataset):
    """The folder gives every sequence, and a list such as ImageSets/2017/val.txt its own."""

    title = "DAVIS"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._is_list = path.parent.parent.name == "ImageSets" and path.is_file()
        self._root = path.parents[2] if self._is_list else path
        sizes = (path.parent.name, *SIZES) if self._is_list else SIZES
        self._size = next((size for size in sizes if self._has(size)), "")

    def is_here(self) -> bool:
        return bool(self._size)

    def sequences(self) -> Iterator[Sequence]:
        lists = {file: _names(file) for file in self._root.glob("ImageSets/*/[!.]*.txt")}
        everything = files_in(self._root / "Annotations" / self._size, "*/")
        for name in lists[self.path] if self._is_list else [folder.name for folder in everything]:
            splits = {file.stem for file, names in lists.items() if name in names} - {"trainval"}
            yield self._sequence(name).tagged(() if self._is_list else sorted(splits))

    def _has(self, size: str) -> bool:
        return all((self._root / part / size).is_dir() for part in ("JPEGImages", "Annotations"))

    def _sequence(self, name: str) -> Sequence:
        frames = images_between(self._root / "JPEGImages" / self._size / name, 0)
        clip, folder = Clip.of_images(frames), self._root / "Annotations" / self._size / name
        masks = images_in(folder)  # the test sets have only the first
        if stray := next((mask for mask in masks if mask.stem not in clip.stems), None):
            raise ValueError(f"{stray} has no image of its name")
        # 2016's task is one object. Its lists in the download of 2017 have masks of several.
        merge = self._is_list and self.path.parent.name == "2016"
        with naming(folder):
            tracks = read_masks({clip.stems[mask.stem]: mask for mask in masks}, clip, merge).tracks
        objects = {
            key if len(tracks) > 1 else ONLY_OBJECT: rows_of(track, range(1, len(frames) + 1))
            for key, track in tracks.items()
        }
        return Sequence(name, frames, objects, FPS)


def _names(file: Path) -> list[str]:
    """2017 lists names, and 2016 the paths of each frame's image and mask."""
    return list(dict.fromkeys(Path(word).parent.name or word for word in words_in(file)))
