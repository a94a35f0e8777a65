"""YOLO's labels: a file for each frame, and a row for each object, in fractions of the frame.

A row is a class, then cx cy w h or a polygon, and then perhaps a confidence and a track's id.
"""

import re
from pathlib import Path

import numpy as np

from structrack.media.fields import (
    Lines,
    as_numbers,
    is_normalised,
    naming,
    parse_number,
    read_text,
)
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

Row = list[float]


def matches(sample: list[list[str]]) -> bool:
    return any(map(_is_label, as_numbers(sample[:1])))


def label_files(folder: Path) -> list[Path]:
    """Without classes.txt and the like."""
    return sorted(file for file in folder.glob("[!.]*.txt") if re.search("[0-9]", file.stem))


def read_file(lines: Lines, stem: str, clip: Clip) -> Annotations:
    """The objects of one frame or, if there is a row for each frame, one object."""
    rows = _rows(lines)
    classes = {row[0] for row in rows}
    if stem in clip.stems or len(classes) == len(rows):
        return _collect({clip.stems.get(stem, 1): rows}, clip)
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
    return _collect(labels, clip)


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


def _collect(labels: dict[int, list[Row]], clip: Clip) -> Annotations:
    """A frame in which nothing was found has no file."""
    has_ids, collector = _have_ids([row for rows in labels.values() for row in rows]), Collector()
    for frame, rows in labels.items():
        names = [f"{row[-1 if has_ids else 0]:.0f}" for row in rows]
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
    return box_or_absent(x - width / 2, y - height / 2, width, height)
