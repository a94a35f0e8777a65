"""A folder for each sequence, with a groundtruth.txt: VOT, GOT-10k and LaSOT."""

import re
from collections.abc import Iterator
from pathlib import Path

from vot.utilities import read_properties

from structrack.media import CHANNELS
from structrack.media.folders import find_frames, list_images
from structrack.media.sources import DEFAULT_FPS
from structrack.vot.datasets.base import Dataset, Sequence, files_in, words_in


class Vot(Dataset):
    title = "VOT"
    absence_files: tuple[str, ...] = ()  # a 1 for each frame without the target

    def is_here(self) -> bool:
        has_absences = any((self.path / name).exists() for name in self.absence_files)
        return (has_absences or not self.absence_files) and bool(self._files())

    def sequences(self) -> Iterator[Sequence]:
        sequence = read_folder(self.path, self._files())
        sequence.values = files_in(self.path, "*.value")
        for file in files_in(self.path, "*.tag") + files_in(self.path, "*.label"):
            flags = words_in(file)  # GOT-10k's cover.label is a grade
            if set(flags) <= {"0", "1"} and "1" in flags and file.name not in self.absence_files:
                sequence.tags[file.stem] = [flag == "1" for flag in flags]
        for name in self.absence_files:
            if (self.path / name).exists():
                _mark_absences(sequence, self.path / name)
        yield sequence

    def _files(self) -> dict[str, Path]:
        files = filled(self.path, "groundtruth_*.txt") or filled(self.path, "groundtruth.txt")
        if any(file.name.startswith("groundtruth_rect") for file in files):  # OTB's
            return {}
        return {file.stem.removeprefix("groundtruth").removeprefix("_"): file for file in files}


class Got10k(Vot):
    title = "GOT-10k"
    absence_files = ("absence.label",)


class Lasot(Vot):
    title = "LaSOT"
    absence_files = ("out_of_view.txt", "full_occlusion.txt")


def filled(folder: Path, pattern: str) -> list[Path]:
    """OTB's Human4 ships an empty file beside the real one."""
    files = sorted(folder.glob(pattern))
    return [file for file in files if file.stat().st_size > 2] or files


def read_folder(folder: Path, files: dict[str, Path]) -> Sequence:
    """The folder's frames, at the place and rate that it states, with these annotations."""
    properties = read_properties(str(folder / "sequence"))
    channels = [properties.get(f"channels.{name}") for name in CHANNELS]
    if pattern := next(filter(None, channels), None):
        location = folder / pattern
        frames = list_images(location.parent if location.suffix else location)
    else:
        frames = find_frames(folder)
    if not frames:
        raise ValueError(f"{folder} has annotations but no images")
    sequence = Sequence.of_images(folder.name, frames, files)
    stated = properties.get("fps") or read_properties(folder / "meta_info.ini", ":").get("anno_fps")
    number = re.match(r"[0-9]+(\.[0-9]+)?", stated or "")
    sequence.fps = float(number[0]) if number else DEFAULT_FPS
    return sequence


def _mark_absences(sequence: Sequence, file: Path) -> None:
    flags = words_in(file)
    for rows in sequence.objects.values():
        if len(rows) > 1 and (len(flags) != len(rows) or not set(flags) <= {"0", "1"}):
            raise ValueError(f"{file} should hold a 0 or 1 for each of {len(rows)} frames")
        # The first box starts the tracker, whatever its flag says.
        flagged = zip(rows[1:], flags[1:], strict=False)
        rows[1:] = [None if flag == "1" else row for row, flag in flagged]
