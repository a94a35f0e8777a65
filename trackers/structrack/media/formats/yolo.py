"""YOLO's labels: a file for each frame, and a row for each object, in fractions of the frame.

A row is a class, then cx cy w h or a polygon, and then perhaps a confidence and a track's id.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import yaml
from pydantic import BaseModel, ValidationError

from structrack.media.fields import (
    Lines,
    as_numbers,
    is_normalised,
    naming,
    parse_number,
    read_text,
)
from structrack.media.images import encode_image
from structrack.media.sources import Frame
from structrack.media.tracks import (
    Annotation,
    Annotations,
    Clip,
    Collector,
    box_or_absent,
    by_position,
    polygon_or_absent,
    spanned,
)
from structrack.media.writing import Mark, Write, replace_file
from structrack_core.geometry import Size
from structrack_core.imaging.levels import Stretch

IMAGES, LABELS, SETTINGS = "images", "labels", "data.yaml"
COPIED = (".jpg", ".jpeg", ".png")  # frames of other kinds are encoded anew

Row = list[float]


class Settings(BaseModel):
    names: list[str] | dict[int, str] = []


def matches(sample: list[list[str]]) -> bool:
    return any(map(_is_label, as_numbers(sample[:1])))


def label_files(folder: Path) -> list[Path]:
    """In the folder or its `labels`; without classes.txt and the like."""
    folder = folder / LABELS if (folder / LABELS).is_dir() else folder
    return sorted(file for file in folder.glob("[!.]*.txt") if re.search("[0-9]", file.stem))


def read_file(lines: Lines, stem: str, clip: Clip) -> Annotations:
    """The objects of one frame or, if there is a row for each frame, one object."""
    rows = _rows(lines)
    classes = {row[0] for row in rows}
    if stem in clip.stems or len(classes) == len(rows):
        return _collect({clip.stems.get(stem, 1): rows}, clip, {})
    if len(classes) == 1 and len(rows) == clip.length:
        has_ids = _have_ids(rows)
        return by_position([_region(row, has_ids, clip) for row in rows], (), clip.length)
    raise ValueError(
        f"these {len(rows)} rows of normalised coordinates may be objects or frames; give YOLO's "
        "folder of labels or, for a row a frame, add the first row: class cx cy w h"
    )


def read_folder(files: list[Path], clip: Clip) -> Annotations:
    frames, labels = clip.frames_named([file.stem for file in files]), {}
    for file in files:
        with naming(Path(file.name)):
            labels[frames[file.stem]] = _rows(Lines(read_text(file)))
    return _collect(labels, clip, _class_names(files[0].parent))


def _class_names(labels: Path) -> dict[int, str]:
    """From Ultralytics', labelImg's or Darknet's file, among the labels or beside their folder."""
    for folder in (labels, labels.absolute().parent):
        if (folder / SETTINGS).is_file():
            return _names_in_settings(folder / SETTINGS)
        for file in filter(Path.is_file, (folder / "classes.txt", folder / "obj.names")):
            with naming(Path(file.name)):
                return dict(enumerate(line.strip() for line in read_text(file).split("\n")))
    return {}


def _names_in_settings(file: Path) -> dict[int, str]:
    try:
        content = yaml.load(read_text(file), yaml.BaseLoader)  # which leaves "no" a name
        names = Settings.model_validate(content).names
    except (yaml.YAMLError, ValidationError, RecursionError):
        raise ValueError(f"{file} does not list the classes' `names`") from None
    return names if isinstance(names, dict) else dict(enumerate(names))


def _is_label(row: Row) -> bool:
    return len(row) >= 5 and row[0] >= 0 and row[0] % 1 == 0 and is_normalised(row[1:5])


def _rows(lines: Lines) -> list[Row]:
    rows = []
    with lines:
        for fields in filter(None, lines.rows()):
            rows.append([*map(parse_number, fields)])
            if not _is_label(rows[-1]):
                raise ValueError("expected a class and normalised coordinates, from 0 to 1")
    return rows


def _have_ids(rows: list[Row]) -> bool:
    """A lone polygon that ends on the frame's lower edge has a 1 there too."""
    end_whole = all(len(row) > 5 and row[-1] >= 1 and row[-1] % 1 == 0 for row in rows)
    return end_whole and not (len(rows) == 1 and len(rows[0]) % 2 and rows[0][-1] == 1)


def _collect(labels: dict[int, list[Row]], clip: Clip, classes: dict[int, str]) -> Annotations:
    """A frame in which nothing was found has no file."""
    has_ids, collector = _have_ids([row for rows in labels.values() for row in rows]), Collector()
    for frame, rows in labels.items():
        names = [f"{row[-1 if has_ids else 0]:.0f}" for row in rows]
        if not has_ids:
            names = [classes.get(int(name)) or name for name in names]
        if len(set(names)) < len(names):
            if len(labels) > 1:
                raise ValueError(
                    f"frame {frame} has two objects of one class, and nothing links them to other "
                    "frames; end each row with a track's id, or give one frame's file"
                )
            names = [str(number + 1) for number in range(len(rows))]
        for name, row in zip(names, rows, strict=True):
            collector.add(frame, name, _region(row, has_ids, clip))
    return collector.annotations(spanned(labels))


def _region(row: Row, has_id: bool, clip: Clip) -> Annotation:
    values = row[1 : len(row) - has_id]
    pairs = np.reshape(values[: len(values) // 2 * 2], (-1, 2)) * clip.size  # without a confidence
    if len(pairs) > 2:
        return polygon_or_absent(pairs)
    (x, y), (width, height) = pairs.tolist()
    box = x - width / 2, y - height / 2, width, height
    return box_or_absent(*(round(value, 4) for value in box))  # the fractions were rounded


@contextmanager
def open_writer(folder: Path, clip: Clip, names: list[str]) -> Iterator[Write]:
    """A data set with a class for each target. Classes that the folder already has are kept."""
    settings = folder / SETTINGS
    known = _names_in_settings(settings) if settings.is_file() else {}
    classes = {name: number for number, name in known.items()}
    stretch: Stretch | None = None

    def enrol(names: list[str]) -> None:
        if new := [name for name in names if name not in classes]:
            first = max(classes.values(), default=-1) + 1
            classes.update((name, number) for number, name in enumerate(new, start=first))
            by_number = {number: name for name, number in classes.items()}
            content = {"train": IMAGES, "val": IMAGES, "names": by_number}
            text = yaml.safe_dump(content, allow_unicode=True, sort_keys=False)
            replace_file(settings, text.encode())

    def write(frame: Frame, marks: list[Mark]) -> None:
        nonlocal stretch
        enrol([mark.name for mark in marks])
        stem, file = clip.stem(frame.number), clip.files[frame.number - 1] if clip.files else Path()
        if file.suffix.lower() in COPIED and frame.image.dtype == np.uint8:
            replace_file(folder / IMAGES / file.name, file.read_bytes())
        else:
            stretch = stretch or Stretch(frame.image)
            picture = encode_image(".jpg", stretch.bgr(frame.image))
            replace_file(folder / IMAGES / f"{stem}.jpg", picture)
        rows = (_format_row(classes[mark.name], mark, clip.size) for mark in marks)
        replace_file(folder / LABELS / f"{stem}.txt", "".join(rows).encode())

    for part in (IMAGES, LABELS):
        (folder / part).mkdir(parents=True, exist_ok=True)
    enrol(names)
    yield write


def _format_row(number: int, mark: Mark, size: Size) -> str:
    """Cut to the frame, since trainers reject a label that reaches beyond it."""
    x, y, width, height = mark.result.box
    left, right = max(x / size[0], 0), min((x + width) / size[0], 1)
    top, bottom = max(y / size[1], 0), min((y + height) / size[1], 1)
    if not (mark.result.visible and left < right and top < bottom):
        return ""
    numbers = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
    return "{} {:.9f} {:.9f} {:.9f} {:.9f}\n".format(number, *numbers)
