"""Results as CSV, JSON Lines or VOT's text format."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from structrack.media.annotations import format_annotation
from structrack.media.sources import Frame
from structrack.result import Result
from structrack.video.target import Target


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    header: str
    row: Callable[[Frame, Target, Result | None], str]  # None: the target has not begun
    file_per_target: bool = False


def _csv_row(frame: Frame, target: Target, result: Result | None) -> str:
    if result is None:
        return ""
    x, y, width, height = result.box
    return (
        f"{frame.number},{target.number},{x:z.2f},{y:z.2f},{width:.2f},{height:.2f},{result.angle:z.2f},"
        f"{result.confidence:.4f},{result.visible:d},"
        f"{result.rotated.width:.2f},{result.rotated.height:.2f},{frame.time:z.6f}\n"
    )


def _json_row(frame: Frame, target: Target, result: Result | None) -> str:
    if result is None:
        return ""
    x, y, width, height = (round(value, 2) for value in result.box)
    row = {
        "frame": frame.number,
        "target": target.number,
        "x": x,
        "y": y,
        "w": width,
        "h": height,
        "angle": round(result.angle, 2),
        "confidence": round(result.confidence, 4),
        "visible": result.visible,
        "polygon": result.polygon.round(2).tolist(),
        "time": round(frame.time, 6),
    }
    return json.dumps(row) + "\n"


def _vot_row(_: Frame, target: Target, result: Result | None) -> str:
    if result is None:
        return "0\n"
    return format_annotation(result.region(target.start_kind, target.trackers.rotates)) + "\n"


FORMATS = {
    "csv": Format(
        (".csv",),
        "frame,target,x,y,w,h,angle,confidence,visible,rotated_w,rotated_h,time\n",
        _csv_row,
    ),
    "jsonl": Format((".jsonl", ".ndjson"), "", _json_row),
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
