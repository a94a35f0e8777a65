"""MOTChallenge's rows: frame, id, x, y, w, h, and then a confidence or flag and other columns."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from structrack.media.fields import Lines, as_numbers, parse_coordinates, parse_number
from structrack.media.names import format_names, read_names
from structrack.media.sources import Frame
from structrack.media.tracks import (
    Annotation,
    Annotations,
    Code,
    Collector,
    box_or_absent,
    frame_number,
    spanned,
)
from structrack.media.writing import Mark, Write, open_rows, replace_file


def matches(sample: list[list[str]]) -> bool:
    """Whether these first rows are MOT's, and not polygons or boxes with decimal commas."""
    width = len(sample[0]) if sample else 0
    if not 6 <= width <= 10 or not (rows := as_numbers(sample)):
        return False
    if any(len(row) != width for row in rows[:-1]):  # the last may be cut short
        return False
    rows = [row for row in rows if len(row) == width]
    if any(row[0] < 0 or row[0] % 1 or row[1] % 1 for row in rows):
        return False
    if width >= 9 and all(row[-2:] == [-1, -1] for row in rows):  # no position in the world
        return True
    if any(abs(score) > 1 for row in rows for score in row[6:7]):
        return False
    if width % 2:
        return True
    if len({(row[0], row[1]) for row in rows}) < len(rows):
        return False
    # What is left may be a polygon with a corner on the left edge, but that has no lasting ids.
    lasting = sum(count for count in Counter(row[1] for row in rows).values() if count > 1)
    is_one_frame = all(row[0] == 1 and row[1] <= len(rows) for row in rows)
    if width == 6:
        return is_one_frame or (lasting > 0 and min(row[0] for row in rows) <= 1)
    if lasting > len(rows) / 2 or (is_one_frame and len(rows) > 1):
        return True
    if width == 10 and all(row[-1] in (0, -1) for row in rows):
        raise ValueError(
            "these may be MOT's rows or pentagons; "
            "name the columns in a first row: frame,id,x,y,w,h,... or x1,y1,x2,y2,..."
        )
    return False


def names_file(path: Path) -> Path:
    """The format has only numbers, so the names lie beside it."""
    return path.with_suffix(".names.json")


def read(lines: Lines, path: Path) -> Annotations:
    """An object without a row is absent. A row flagged 0 is not scored, so it is not annotated."""
    collector = Collector()
    named = {str(number): name for number, name in read_names(names_file(path)).items()}
    with lines:
        for fields in filter(None, lines.rows()):
            if len(fields) < 6:
                raise ValueError(f"expected frame,id,x,y,w,h; found {len(fields)} columns")
            frame, target = frame_number(parse_number(fields[0])), parse_number(fields[1])
            box = parse_coordinates(fields[2:6])
            annotation: Annotation = box_or_absent(*box) if box else None
            if len(fields) > 6 and parse_number(fields[6]) == 0:
                annotation = Code.UNKNOWN
            number = f"{target:.0f}"
            collector.add(frame, named.get(number, number), annotation)
    return collector.annotations(spanned(collector.frames()))


@contextmanager
def open_writer(path: Path | None) -> Iterator[Write]:
    names: dict[int, str] = {}

    def write(frame: Frame, marks: list[Mark]) -> None:
        named = {mark.number: mark.name for mark in marks if mark.name != str(mark.number)}
        if path and not named.keys() <= names.keys() and path.is_file():
            names.update(named)
            replace_file(names_file(path), format_names(names))
        write_rows(frame, marks)

    with open_rows(path, _format_row) as write_rows:
        if path:
            names_file(path).unlink(missing_ok=True)  # of the rows that these replace
        yield write


def _format_row(frame: Frame, mark: Mark) -> str:
    """Flag, class and visibility are 1, as in ground truth; evaluators skip a lower confidence."""
    box = ",".join(map(mark.text, mark.result.box))
    return f"{frame.number},{mark.number},{box},1,1,1\n" if mark.result.visible else ""
