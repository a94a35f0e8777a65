"""JSON Lines, as `structrack track` writes it."""

import json

import numpy as np
from pydantic import BaseModel, FiniteFloat

from structrack.media.fields import Lines, validated
from structrack.media.formats.table import turned_if_fitting
from structrack.media.sources import Frame
from structrack.media.tracks import (
    ONLY_TARGET,
    Annotations,
    Collector,
    box_or_absent,
    frame_number,
)
from structrack.media.writing import Mark

Point = tuple[FiniteFloat, FiniteFloat]


class Row(BaseModel):
    frame: int
    target: int | str = ONLY_TARGET
    x: FiniteFloat
    y: FiniteFloat
    w: FiniteFloat
    h: FiniteFloat
    angle: float = 0.0
    visible: bool = True
    polygon: list[Point] = []


def format_row(frame: Frame, mark: Mark) -> str:
    result = mark.result
    row = {
        "frame": frame.number,
        "target": mark.number if mark.name == str(mark.number) else mark.name,
        **dict(zip("xywh", map(mark.rounded, result.box), strict=True)),
        "angle": mark.rounded(result.angle),
        "confidence": round(result.confidence, 4),
        "visible": result.visible,
        "polygon": [[mark.rounded(x), mark.rounded(y)] for x, y in result.polygon.tolist()],
        "time": round(frame.time, 6),
    }
    return json.dumps(row) + "\n"


def read(lines: Lines) -> Annotations:
    collector = Collector()
    with lines:
        for line in filter(str.strip, lines):
            row = validated(Row, line)
            region = box_or_absent(row.x, row.y, row.w, row.h) if row.visible else None
            if region and len(row.polygon) > 2 and (row.angle or not _is_upright(row.polygon)):
                region = turned_if_fitting(region, np.array(row.polygon))
            collector.add(frame_number(row.frame), str(row.target), region)
    return collector.annotations()


def _is_upright(points: list[Point]) -> bool:
    return len(points) == 4 and all(len(set(axis)) == 2 for axis in zip(*points, strict=True))
