"""VATIC's rows, which NfS ships: id xmin ymin xmax ymax frame lost occluded generated "label"."""

from collections.abc import Iterator

from structrack.media.fields import NUMBER, Lines, as_numbers, parse_number
from structrack.media.tracks import (
    Annotation,
    Annotations,
    Collector,
    box_or_absent,
    frame_number,
)


def matches(fields: list[str]) -> bool:
    has_label = len(fields) > 9 and not NUMBER.fullmatch(fields[9])
    return has_label and set(fields[6:9]) <= {"0", "1"} and bool(as_numbers([fields[:9]]))


def rows(lines: Lines) -> Iterator[tuple[int, str, Annotation]]:
    """The frame, target and annotation of each."""
    for fields in filter(None, lines.rows()):
        if not matches(fields):
            raise ValueError("expected id xmin ymin xmax ymax frame lost occluded generated label")
        left, top, right, bottom, frame, lost = map(parse_number, fields[1:7])
        box = None if lost else box_or_absent(left, top, right - left, bottom - top)
        yield frame_number(frame), fields[0], box


def read(lines: Lines) -> Annotations:
    collector = Collector()
    with lines:
        for row in rows(lines):
            collector.add(*row)
    return collector.annotations()
