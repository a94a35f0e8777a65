"""JSON Lines, as `structrack track` writes it."""

import json

import numpy as np
from pydantic import BaseModel, FiniteFloat

from structrack.media.fields import Lines, validated
from structrack.media.formats.table import turned_if_fitting
from structrack.media.tracks import (
    ONLY_TARGET,
    Annotations,
    Collector,
    box_or_absent,
    frame_number,
)
from structrack.result import Result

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


def format_row(frame: int, time: float, target: int, result: Result) -> str:
    x, y, width, height = (round(value, 2) for value in result.box)
    row = {
        "frame": frame,
        "target": target,
        "x": x,
        "y": y,
        "w": width,
        "h": height,
        "angle": round(result.angle, 2),
        "confidence": round(result.confidence, 4),
        "visible": result.visible,
        "polygon": result.polygon.round(2).tolist(),
        "time": round(time, 6),
    }
    return json.dumps(row) + "\n"


def read(lines: Lines) -> Annotations:
    collector = Collector()
    with lines:
        for line in filter(str.strip, lines):
            row = validated(Row, line)
            region = box_or_absent(row.x, row.y, row.w, row.h) if row.visible else None
            if region and row.angle and row.polygon:
                region = turned_if_fitting(region, np.array(row.polygon))
            collector.add(frame_number(row.frame), str(row.target), region)
    return collector.annotations()
