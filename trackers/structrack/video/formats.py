"""Chooses the format of a run's results, and their files."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from structrack.media.formats import jsonl, table, vot
from structrack.media.sources import Frame
from structrack.media.tracks import Code
from structrack.result import Result
from structrack.video.target import Target

Row = Callable[[Frame, Target, Result | None], str]  # None: the target has not begun


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    header: str
    row: Row
    file_per_target: bool = False


def _labelled(format_row: Callable[[int, float, int, Result], str]) -> Row:
    """For the formats whose rows state their frame and target."""

    def row(frame: Frame, target: Target, result: Result | None) -> str:
        return format_row(frame.number, frame.time, target.number, result) if result else ""

    return row


def _vot_row(_: Frame, target: Target, result: Result | None) -> str:
    region = result.region(target.start_kind, target.rotates) if result else Code.UNKNOWN
    return vot.format_annotation(region) + "\n"


FORMATS = {
    "csv": Format((".csv",), table.HEADER, _labelled(table.format_row)),
    "jsonl": Format((".jsonl", ".ndjson"), "", _labelled(jsonl.format_row)),
    "vot": Format((".txt",), "", _vot_row, file_per_target=True),
}


def choose_format(name: str | None, path: Path | None) -> Format:
    if name or not (path and path.suffix):
        return FORMATS[name or "csv"]
    for candidate in FORMATS.values():
        if path.suffix.lower() in candidate.suffixes:
            return candidate
    raise ValueError(f"{path}: use the suffix .csv, .jsonl or .txt, or give --format")


def output_paths(path: Path | None, form: Format, targets: int) -> list[Path | None]:
    """The file of each target; None stands for standard output."""
    if not form.file_per_target or targets == 1:
        return [path] * targets
    if path is None:
        raise ValueError("VOT's format takes a file for each target; name them with --out")
    return [path.with_stem(f"{path.stem}_{number + 1}") for number in range(targets)]
