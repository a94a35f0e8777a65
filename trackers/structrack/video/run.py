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
from structrack.presets import resolve_options
from structrack.regions import Region, RegionError
from structrack.result import Result
from structrack.video.outputs import Outputs
from structrack.video.prefetch import decode_ahead
from structrack.video.starts import Starts
from structrack.video.target import Target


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
    outputs.check(inputs, max(len(request.starts), 1))  # before the user draws any box
    source = open_source(request.source)
    annotated = request.starts.annotated_frames(source)
    first = request.first or (annotated[0] if annotated else 1)
    last = request.last or (annotated[-1] if annotated else None)
    frames = source.frames(first, last)
    frame = next(frames, None)
    if frame is None:
        raise ValueError(f"{request.source} ends before frame {first}")
    regions = request.starts.regions(frame.image, first - (annotated[0] - 1 if annotated else 0))
    trackers = MultiTracker(request.tracker, **request.options)
    targets, results = _start(trackers, frame, regions)
    outputs.check(inputs, len(targets))
    gc.freeze()  # a full collection of numba's objects would stall some frame

    end = min(filter(None, (last, source.length)), default=0)  # 0 if a video does not say
    hidden = True if outputs.table is None and sys.stdout.isatty() else None  # None: on a terminal
    with (
        outputs.open(targets, frame, source.playback) as record,
        closing(decode_ahead(frames)) as following,
        tqdm(
            following, total=max(end - first + 1, 0), initial=1, unit="frame", disable=hidden
        ) as bar,
    ):
        record(frame, results)
        for frame in bar:
            try:
                results = list(trackers.update(frame.image).values())
            except ValueError as error:
                raise ValueError(f"{request.source}, frame {frame.number}: {error}") from None
            record(frame, results)
    if frame.number < end - max(2, end // 100):  # a video's length is an estimate
        note(
            f"structrack: {request.source} ended at frame {frame.number}, though it claims about "
            f"{source.length}; it may be truncated, or have a variable frame rate"
        )


def _start(
    trackers: MultiTracker, frame: Frame, regions: list[Region]
) -> tuple[list[Target], list[Result | None]]:
    targets = []
    results: list[Result | None] = []
    for number, region in enumerate(regions, start=1):
        try:
            results.append(trackers.add(number, frame.image, region))
        except RegionError as error:
            raise RegionError(f"target {number}: {error}") from None
        targets.append(Target(number, trackers, region.kind))
    trackers.warm_up()
    return targets, results
