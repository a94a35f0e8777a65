"""The loop of `structrack track`: one decode for all targets, written as it goes."""

import gc
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from structrack.media.sources import Frame, open_source
from structrack.multitracker import MultiTracker
from structrack.presets import PRESETS, resolve_options
from structrack.regions import RegionError, parse_region
from structrack.video.outputs import Outputs
from structrack.video.prefetch import decode_ahead
from structrack.video.selection import draw_boxes
from structrack.video.starts import Start, Starts
from structrack.video.target import Explained, Results, Target
from structrack_core.geometry import Size, size_of


@dataclass
class Request:
    source: Path
    tracker: str
    options: dict[str, str]
    starts: Starts
    first: int | None = None  # frames count from 1
    last: int | None = None


def track(request: Request, outputs: Outputs, note: Callable[[str], None]) -> None:
    """Everything is checked before any file is opened, so a mistake destroys nothing."""
    resolve_options(request.tracker, request.options)
    inputs = [request.source, *request.starts.masks, *request.starts.annotations]
    outputs.check(inputs)  # before the user draws any box
    source = open_source(request.source)
    first, last, starts = request.starts.locate(request.source, source, request.first, request.last)
    frames = source.frames(first, last)
    frame = next(frames, None)
    if frame is None:
        raise ValueError(f"{request.source} ends before frame {first}")
    starts = starts or [Start(first, box) for box in draw_boxes(frame.image)]
    _check_regions(starts, size_of(frame.image))
    trackers = MultiTracker(request.tracker, **request.options)
    targets = [
        Target(str(n), n, kind, trackers.rotates, "mask" in (kind, PRESETS[request.tracker].needs))
        for n, kind in enumerate((start.region.kind for start in starts), start=1)
    ]
    results = _step(trackers, starts, frame)
    trackers.warm_up()
    outputs.check(inputs, targets)
    if origins := _origins(starts, first):
        note(f"structrack: {origins}")
    gc.collect()  # a full collection of numba's objects would otherwise stall some frame

    end = min(filter(None, (last, source.length)), default=0)  # 0 if a video does not say
    hidden = True if outputs.table is None and sys.stdout.isatty() else None  # None: on a terminal
    with (
        outputs.open(targets, frame, source.playback, source.clip()) as record,
        closing(decode_ahead(frames)) as following,
        tqdm(
            following, total=max(end - first + 1, 0), initial=1, unit="frame", disable=hidden
        ) as bar,
    ):
        record(frame, results)
        for frame in bar:
            try:
                results = _step(trackers, starts, frame)
            except ValueError as error:
                raise ValueError(f"{request.source}, frame {frame.number}: {error}") from None
            record(frame, results)
    if (latest := max(start.frame for start in starts)) > frame.number:
        raise ValueError(
            f"a target starts in frame {latest}, but {request.source} has {frame.number}"
        )
    if frame.number < end - max(2, end // 100):  # a video's length is an estimate
        note(
            f"structrack: {request.source} ended at frame {frame.number}, though it claims about "
            f"{source.length}; it may be truncated, or have a variable frame rate"
        )


def _check_regions(starts: list[Start], frame_size: Size) -> None:
    for number, start in enumerate(starts, start=1):
        try:
            parse_region(start.region, frame_size)
        except RegionError as error:
            raise RegionError(f"target {number}: {error}") from None


def _step(trackers: MultiTracker, starts: list[Start], frame: Frame) -> Results:
    """Each target's result in this frame."""
    found = trackers.update(frame.image)
    for number, start in enumerate(starts, start=1):
        if start.frame == frame.number:
            found[number] = trackers.add(number, frame.image, start.region)
    return {str(n): Explained(each, trackers.internals(n)) for n, each in found.items()}


def _origins(starts: list[Start], first: int) -> str:
    """What the rows do not show: a target's name in its file, and that it starts late."""
    parts = []
    for number, start in enumerate(starts, start=1):
        facts = [f"is {start.name!r}"] * (start.name not in ("", str(number)))
        facts += [f"starts in frame {start.frame}"] * (start.frame != first)
        if facts:
            parts.append(f"target {number} {' and '.join(facts)}")
    return "; ".join(parts)
