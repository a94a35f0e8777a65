"""The page's file for each sequence, with pictures of the frames in which trackers failed.

A page that is opened from disk may load scripts but no data, so each file is a script.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from vot.region import Special

from structrack.regions import Region
from structrack.vot.analysis.runs import Run, as_region
from structrack.vot.analysis.timelines import Chart, Timeline, confidence_range
from structrack.vot.report.drawing import TRUTH, Colour, View, as_bgr, outline, read_frame
from structrack_core.arrays import Array, Image

MOST_PICTURES = 5  # for a tracker in a chart: its longest failures
PICTURE_SIZE = (320, 240)
CONTEXT = 3  # a picture shows at least this many times the target's size
ANSWER: Colour = (60, 60, 255)
STEPS = 1000  # of the plotted values
JPEG = (cv2.IMWRITE_JPEG_QUALITY, 80)


class Picture(NamedTuple):
    name: str
    truth: Region | None
    answer: Region | None


def write_charts(stem: Path, sequence: Any, charts: list[tuple[Chart, list[Run]]]) -> None:
    """Writes STEM.js and STEM/*.jpg."""
    wanted: dict[int, list[Picture]] = defaultdict(list)  # so that each frame is decoded once
    content = []
    for number, (chart, runs) in enumerate(charts):
        timelines = []
        for place, (timeline, run) in enumerate(zip(chart.timelines, runs, strict=True)):
            pictures = {}
            for frame, truth, answer in _failures(chart, timeline, run):
                name = pictures[frame] = f"{stem.name}/{number}-{place}-{frame}.jpg"
                wanted[frame].append(Picture(name, truth, answer))
            timelines.append(_plain(timeline) | {"pictures": pictures})
        frames = {"first": chart.frames.start, "step": chart.frames.step}
        content.append(chart._asdict() | {"frames": frames, "timelines": timelines})
    (stem if wanted else stem.parent).mkdir(parents=True, exist_ok=True)
    text = json.dumps(content, separators=(",", ":"))
    stem.with_suffix(".js").write_text(f'chartsLoaded("{stem.name}",{text});\n')
    for frame, group in wanted.items():
        with suppress(ValueError):  # a damaged frame costs its picture, and the page says so
            image = as_bgr(read_frame(sequence, frame - 1))
            for name, truth, answer in group:
                data = cv2.imencode(".jpg", _picture(image, truth, answer), JPEG)[1]
                (stem.parent / name).write_bytes(data.tobytes())


def _plain(timeline: Timeline) -> dict[str, Any]:
    def steps(values: Array) -> list[int]:
        return list(
            np.where(np.isfinite(values), (values * STEPS).round(), -1).astype(int).tolist()
        )

    low, high = confidence_range(timeline.confidence)
    return timeline._asdict() | {
        "overlap": steps(timeline.overlap),
        "confidence": steps((timeline.confidence - low) / (high - low)),
        "range": [low, high],
    }


def _failures(
    chart: Chart, timeline: Timeline, run: Run
) -> Iterator[tuple[int, Region | None, Region | None]]:
    """The first frame of each, the truth, and the answer."""
    for frame, _ in sorted(timeline.failures, key=lambda s: -abs(s[1] - s[0]))[:MOST_PICTURES]:
        place = chart.frames.index(frame)
        answer = run.trajectory.region(place)
        if isinstance(answer, Special):  # a supervised run keeps no answer where it fails
            answer = run.trajectory.region(max(place - 1, 0))
        yield frame, as_region(run.truth[place]), as_region(answer)


def _picture(image: Image, truth: Region | None, answer: Region | None) -> Image:
    """The part of the frame that holds both regions, with room round them."""
    frame, size = np.array(image.shape[1::-1]), np.array(PICTURE_SIZE)
    shown = [(region, ink) for region, ink in ((answer, ANSWER), (truth, TRUTH)) if region]
    corners = np.vstack([region.points for region, _ in shown] or [0 * frame, frame])
    corners = np.nan_to_num(corners).clip(0, frame)
    low, high = corners.min(axis=0), corners.max(axis=0)
    needed = np.maximum((high - low) * 1.2, np.multiply(truth.box[2:] if truth else 0, CONTEXT))
    scale = min(max((size / np.maximum(needed, 1)).min(), (size / frame).min()), 3)
    extent = np.minimum((size / scale).round().astype(int), frame)
    left, top = ((low + high - extent) / 2).clip(0, frame - extent).astype(int)
    part = image[top : top + extent[1], left : left + extent[0]]
    while scale < 0.5:  # far quicker than averaging over an uneven number of pixels
        part, scale = cv2.resize(part, None, fx=0.5, fy=0.5), scale * 2
    picture = cv2.resize(part, None, fx=scale, fy=scale)
    for region, ink in shown:
        outline(picture, region, ink, View(left, top, picture.shape[1] / extent[0]))
    return picture
