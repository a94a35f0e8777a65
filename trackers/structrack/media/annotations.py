"""Annotation files: one region a row, as datasets ship them and as spreadsheets save them."""

import csv
import math
import re
from pathlib import Path

import numpy as np

from structrack.media.fields import NUMBER, parse_number, refuse_thousands, split_fields
from structrack.media.images import MAX_PIXELS
from structrack.regions import Region
from structrack_core.arrays import Array

Annotation = Region | None  # None is "absent"

# Column names that a header may give, in any order.
SIZE_COLUMNS = ("x y w h", "x y width height", "left top width height", "left top w h")
CORNER_COLUMNS = ("xmin ymin xmax ymax", "left top right bottom", "x1 y1 x2 y2", "x0 y0 x1 y1")
CENTRE_COLUMNS = ("cx cy w h", "cx cy width height", "xcenter ycenter width height")
POLYGON_COLUMNS = ("x1 y1 x2 y2 x3 y3 x4 y4",)


def read_annotations(path: Path) -> list[Annotation]:
    """One annotation for each row. Titles, a header and blank lines are not rows."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8")
    annotations: list[Annotation] = []
    header: list[str] = []
    last_frame = -math.inf
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            fields = split_fields(line)
            if not any(fields):
                continue
            if not annotations and _is_heading(fields):
                if not _layout(header):  # a row of units may follow the names
                    header = [re.sub(r"\(.*|[\W_]", "", field.lower()) for field in fields]
                continue
            if "frame" in header and len(fields) == len(header):
                frame = parse_number(fields[header.index("frame")])
                if frame <= last_frame:
                    raise ValueError("frame numbers must rise; a file holds one target, in order")
                last_frame = frame
            annotations.append(_region(fields, header))
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
    if not annotations:
        raise ValueError(f"{path} holds no annotation rows")
    return annotations


def format_annotation(annotation: Annotation) -> str:
    """The row in VOT's text format."""
    if annotation is None:
        return "nan,nan,nan,nan"
    numbers = annotation.numbers.tolist()
    if annotation.kind == "mask":
        return "m" + ",".join(map(str, numbers))
    return ",".join([f"{number:.4f}".rstrip("0").rstrip(".") for number in numbers])


def _is_mask(fields: list[str]) -> bool:
    return len(fields) >= 4 and re.fullmatch(r"m-?[0-9]+", fields[0]) is not None


def _is_heading(fields: list[str]) -> bool:
    """Text with few numbers in it. A row with one mistyped number is an error, not a heading."""
    numbers = sum(NUMBER.fullmatch(field) is not None for field in fields)
    return numbers < min(3, len(fields)) and not _is_mask(fields)


def _region(fields: list[str], header: list[str]) -> Annotation:
    if _is_mask(fields):
        return _mask(fields)
    if fields == ["0"]:  # the toolkit's code for an unknown position
        return None
    if layout := _layout(header):
        if len(fields) > len(header):
            raise ValueError(f"{len(fields)} columns under a header of {len(header)}")
        cells = dict(zip(header, fields, strict=False))
        fields = [cells.get(name, "") for name in layout.split()]
        if "frame" in cells and not any(fields):  # pandas saves NaN as nothing
            return None
    refuse_thousands(fields)
    values = [parse_number(field) for field in fields]
    if values and all(map(math.isnan, values)):
        return None
    if any(map(math.isnan, values)):
        raise ValueError("only some numbers are NaN; an absent target has NaN in every column")
    if len(values) == 4:
        x, y, width, height = values
        if layout in CORNER_COLUMNS:
            width, height = width - x, height - y
        elif layout in CENTRE_COLUMNS:
            x, y = x - width / 2, y - height / 2
        return Region.from_box((x, y, width, height)) if width > 0 and height > 0 else None
    if len(values) < 8 or len(values) % 2:
        raise ValueError(
            f"expected 4 numbers (x,y,w,h) or a polygon's 8 or more, found {len(values)}; "
            "with decimal commas, separate the numbers with ;"
        )
    return _polygon(np.reshape(values, (-1, 2)))


def _layout(header: list[str]) -> str | None:
    """The names of the region's columns, if the header has a known set of them."""
    layouts = (*POLYGON_COLUMNS, *SIZE_COLUMNS, *CORNER_COLUMNS, *CENTRE_COLUMNS)
    found = (layout for layout in layouts if set(layout.split()) <= set(header))
    return None if "x5" in header else next(found, None)


def _polygon(points: Array) -> Annotation:
    if not np.ptp(points, axis=0).all():
        return None
    if len(points) == 4:
        edges = np.roll(points, -1, axis=0) - points
        following = np.roll(edges, -1, axis=0)
        turns = edges[:, 0] * following[:, 1] - edges[:, 1] * following[:, 0]
        # "10,5,20,5,30,5,40,5" may be a box with decimal commas; its "corners" rarely make a ring.
        if turns.min() < 0 < turns.max() and (points % 1 == 0).all():
            raise ValueError(
                "these 8 numbers are not the corners of a box, in order; "
                "if they are x,y,w,h with decimal commas, separate the numbers with ;"
            )
    return Region.from_points(points)


def _mask(fields: list[str]) -> Annotation:
    numbers = [fields[0][1:], *fields[1:]]
    if not all(re.fullmatch(r"-?[0-9]{1,9}", number) for number in numbers):
        raise ValueError("a mask is mX,Y,W,H followed by run lengths, all whole numbers")
    x, y, width, height, *runs = map(int, numbers)
    if not any(runs[1::2]):
        return None
    if min(width, height, *runs) < 0 or not sum(runs) <= width * height <= MAX_PIXELS:
        raise ValueError(f"the run lengths do not fit a mask of {width}x{height}")
    return Region("mask", np.array([x, y, width, height, *runs], np.int32))
