"""The loop of `structrack track`: one decode for all targets, written as it goes."""

import gc
import itertools
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

import structrack
from structrack.media.video import Frame, ImageFolder, VideoFile, open_source
from structrack.presets import PRESETS, resolve_options
from structrack.regions import RegionError, parse_region
from structrack.result import Result
from structrack.shapes import Shape, as_region
from structrack.tracking import rendering, starts
from structrack.tracking.prefetch import decode_ahead
from structrack.tracking.writers import Format, Target, choose_format, output_paths
from structrack_core.arrays import Array


@dataclass
class Request:
    """What to follow, and where. Frames and rows count from 1."""

    source: Path
    tracker: str
    options: dict[str, str] = field(default_factory=dict)
    shapes: list[Shape] = field(default_factory=list)
    masks: list[Path] = field(default_factory=list)
    annotations: list[Path] = field(default_factory=list)
    row: int | None = None
    first: int | None = None
    last: int | None = None


@dataclass
class Outputs:
    table: Path | None = None  # None is standard output
    format: str | None = None
    video: Path | None = None
    debug: bool = False
    overwrite: bool = False


def track(request: Request, outputs: Outputs, note: Callable[[str], None]) -> None:
    """Everything is checked before any file is opened, so a mistake destroys nothing."""
    rotates = resolve_options(request.tracker, request.options).rotates
    form = choose_format(outputs.format, outputs.table)
    _check_paths(request, outputs, [] if form.file_per_target else [outputs.table])
    source = open_source(request.source)
    first, last, shapes = _range_and_shapes(request, source)
    frames = source.frames(first, last)
    start = next(frames, None)
    if start is None:
        raise ValueError(f"{request.source} ends before frame {first}")

    size = start.image.shape[1], start.image.shape[0]
    masks = [starts.mask_start(path, size) for path in request.masks]
    shapes = [*request.shapes, *masks, *shapes] or starts.drawn_starts(start.image)
    regions = [as_region(shape, size) for shape in shapes]
    targets = []
    for number, region in enumerate(regions, start=1):
        try:
            targets.append(Target(number, parse_region(region, size).kind, rotates))
        except RegionError as error:
            raise RegionError(f"target {number}: {error}") from None
    paths = output_paths(outputs.table, form, len(targets))
    _check_paths(request, outputs, paths)

    trackers = [structrack.create(request.tracker, **request.options) for _ in targets]
    trackers[0].warm_up()
    results = [t.init(start.image, region) for t, region in zip(trackers, regions, strict=True)]
    gc.freeze()  # a full collection of numba's objects would stall some frame

    def draw(image: Array, results: list[Result]) -> Array:
        if outputs.debug:
            rendering.draw_internals(image, [tracker.internals() for tracker in trackers])
        segments = PRESETS[request.tracker].needs == "mask"
        for target, result in zip(targets, results, strict=True):
            with_mask = segments or target.start_kind == "mask"
            rendering.draw_result(image, result, target.number, with_mask)
        return image

    expected = min(filter(None, (last, source.length)), default=0)
    with ExitStack() as stack:
        video = outputs.video and rendering.open_video(outputs.video, source.fps, start.image)
        if video:
            stack.callback(video.release)
        files = _open_tables(stack, paths, form)
        following = stack.enter_context(closing(decode_ahead(frames)))
        shown = _with_progress(
            stack, itertools.chain([start], following), expected - first + 1, files
        )
        for number, image in shown:
            if number != first:
                try:
                    results = [tracker.update(image) for tracker in trackers]
                except ValueError as error:
                    raise ValueError(f"{request.source}, frame {number}: {error}") from None
            for file, target, result in zip(files, targets, results, strict=True):
                file.write(form.row(number, target, result))
                file.flush()  # a reader of the pipe, or whoever killed us, gets every row
            if video:
                video.write(draw(image, results))
    if number < expected - max(2, expected // 100):  # the count is an estimate
        note(
            f"structrack: {request.source} ended at frame {number}, though it claims about "
            f"{source.length}; it may be truncated, or have a variable frame rate"
        )


def _range_and_shapes(
    request: Request, source: ImageFolder | VideoFile
) -> tuple[int, int | None, list[Shape]]:
    """The first and last frame, and the annotation files' regions in the first."""
    first, last, shapes = request.first, request.last, []
    for file in request.annotations:
        annotated = None if request.row else starts.annotated_frames(file, source)
        if annotated:
            first, last = first or annotated.start, last or annotated.stop - 1
        row = request.row or (first or 1) - (annotated.start - 1 if annotated else 0)
        shapes.append(starts.annotation_start(file, row))
    return first or 1, last, shapes


def _check_paths(request: Request, outputs: Outputs, tables: Iterable[Path | None]) -> None:
    if outputs.video:
        rendering.check_video_path(outputs.video)
    taken = {path.resolve() for path in (request.source, *request.masks, *request.annotations)}
    for path in filter(None, (*dict.fromkeys(tables), outputs.video)):
        if path.resolve() in taken:
            raise ValueError(f"{path} is also an input or another output")
        taken.add(path.resolve())
        if not path.parent.is_dir():
            raise ValueError(f"{path}: there is no folder {path.parent}")
        if path.is_dir():
            raise ValueError(f"{path} is a folder")
        if path.is_file() and not outputs.overwrite:
            raise ValueError(f"{path} exists; give --overwrite to replace it")


def _open_tables(stack: ExitStack, paths: list[Path | None], form: Format) -> list[TextIO]:
    files = {}
    for path in dict.fromkeys(paths):
        files[path] = stack.enter_context(path.open("w", newline="")) if path else sys.stdout
        files[path].write(form.header)
    return [files[path] for path in paths]


def _with_progress(
    stack: ExitStack, frames: Iterable[Frame], total: int, files: list[TextIO]
) -> Iterable[Frame]:
    """A bar on a terminal, unless the rows themselves scroll past there."""
    hidden = True if files[0].isatty() else None
    return stack.enter_context(tqdm(frames, total=max(total, 0), unit="frame", disable=hidden))
