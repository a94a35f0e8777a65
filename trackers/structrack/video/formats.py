"""The formats of a run's results: the files of each, and its writer."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from structrack.media.formats import coco, cvat, jsonl, masks, mot, table, vot, yolo
from structrack.media.sources import Frame
from structrack.media.tracks import Annotation, Clip, Code
from structrack.media.writing import Mark, Write, open_rows, open_text
from structrack.video.target import Target

SUFFIXES = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".txt": "vot"}
SUFFIXES |= {".json": "coco", ".xml": "cvat"}
NOT_IN_FILE_NAMES = re.compile(r'[\0-\x1f\x7f/\\:*?"<>|%]')
LONGEST_FILE_NAME = 255  # bytes


class Destination(NamedTuple):
    path: Path | None  # None is standard output
    targets: Sequence[Target]

    @property
    def names(self) -> list[str]:
        return [target.name for target in self.targets]

    @property
    def folder(self) -> Path:
        if self.path is None:
            raise ValueError("this format takes a file for each frame; name a folder with --out")
        return self.path


def _one_file(to: Destination) -> list[Path]:
    return [to.path] if to.path else []


class Format(NamedTuple):
    open: Callable[[Destination, Clip], AbstractContextManager[Write]]
    files: Callable[[Destination], list[Path]] = _one_file  # raises if the targets do not fit
    folders: tuple[str, ...] = ()  # those that it fills, within the path
    needs_pixels: bool = False


def _vot_files(to: Destination) -> list[Path]:
    """NAME_TARGET.txt, with the numbers if a file system could not keep the names apart."""
    if len(to.targets) < 2:
        return _one_file(to) * len(to.targets)
    if (path := to.path) is None:
        raise ValueError("VOT's format takes a file for each target; name them with --out")
    labels = [NOT_IN_FILE_NAMES.sub(lambda c: f"%{ord(c[0]):02X}", name) for name in to.names]
    is_long = any(len(f"{path.name}_{label}".encode()) > LONGEST_FILE_NAME for label in labels)
    if is_long or len({normalize("NFC", label).casefold() for label in labels}) < len(labels):
        labels = [str(target.number) for target in to.targets]
    return [path.with_name(f"{path.stem}_{label}{path.suffix}") for label in labels]


@contextmanager
def _open_vot(to: Destination, _: Clip) -> Iterator[Write]:
    last = 0

    def write(frame: Frame, marks: list[Mark]) -> None:
        nonlocal last
        dropped, last = frame.number - last - 1 if last else 0, frame.number
        gap = f"{vot.format_annotation(Code.UNKNOWN)}\n" * dropped  # a row's place is its frame
        regions = {mark.name: _vot_region(mark) for mark in marks}
        if not regions.keys() <= files.keys():
            raise ValueError("VOT's format cannot take a target that is added during the run")
        for name, file in files.items():
            row = vot.format_annotation(regions.get(name, Code.UNKNOWN))
            print(gap + row, file=file, flush=True)

    with ExitStack() as stack:
        paths = zip_longest(to.names, _vot_files(to))
        files = {name: stack.enter_context(open_text(path)) for name, path in paths}
        yield write


def _vot_region(mark: Mark) -> Annotation:
    """A best guess while the target is lost, as over TraX."""
    is_absent = mark.is_key and not mark.result.visible
    return None if is_absent else mark.result.region(mark.start_kind, mark.rotates)


def _mot_files(to: Destination) -> list[Path]:
    return [to.path, mot.names_file(to.path)] if to.path else []


def _cvat_files(to: Destination) -> list[Path]:
    for name in to.names:
        cvat.check_name(name)
    return _one_file(to)


def _mask_files(to: Destination) -> list[Path]:
    masks.check_count(to.names)
    return [to.folder / masks.NAMES]


def _open_masks(to: Destination, clip: Clip) -> AbstractContextManager[Write]:
    return masks.open_writer(to.folder, clip, {each.name: each.number for each in to.targets})


FORMATS = {
    "csv": Format(lambda to, _: open_rows(to.path, table.format_row, table.HEADER)),
    "jsonl": Format(lambda to, _: open_rows(to.path, jsonl.format_row)),
    "vot": Format(_open_vot, _vot_files),
    "mot": Format(lambda to, _: mot.open_writer(to.path), _mot_files),
    "coco": Format(lambda to, clip: coco.open_writer(to.path, clip, to.names)),
    "cvat": Format(lambda to, clip: cvat.open_writer(to.path, clip, to.names), _cvat_files),
    "yolo": Format(
        lambda to, clip: yolo.open_writer(to.folder, clip, to.names),
        lambda to: [to.folder / yolo.SETTINGS],
        (yolo.IMAGES, yolo.LABELS),
        needs_pixels=True,
    ),
    "masks": Format(_open_masks, _mask_files, (".",)),
}


def choose_format(name: str | None, path: Path | None) -> Format:
    if not name and path and path.suffix and not (name := SUFFIXES.get(path.suffix.lower())):
        raise ValueError(
            f"{path}: use the suffix .csv, .jsonl, .txt, .json or .xml, or give --format"
        )
    if (name := name or "csv") not in FORMATS:
        raise ValueError(f"there is no format {name!r}; choose from {', '.join(FORMATS)}")
    return FORMATS[name]
