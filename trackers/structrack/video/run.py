"""A run from end to end: checks what was asked for, opens the source, tracks and records."""

import gc
import itertools
import sys
import warnings
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from tqdm import tqdm

from structrack.media.sources import Frame, Source, is_live, open_source
from structrack.multitracker import MultiTracker
from structrack.presets import PRESETS, resolve_options
from structrack.video.iterables import FrameSeries
from structrack.video.keys.advice import Advice, describe
from structrack.video.keys.given import Row, checked_keys, key_rows, targets_of
from structrack.video.keys.labelling import Answer, Job, Labelling
from structrack.video.keys.stretches import cut, span
from structrack.video.outputs import Outputs
from structrack.video.prefetch import decode_ahead
from structrack.video.starts import Start, Starts, names_of, origins
from structrack.video.target import Target
from structrack.video.window.corrections import Corrections
from structrack.video.window.player import Player
from structrack.video.window.review import Review
from structrack.video.window.screen import has_display
from structrack.video.window.selection import draw_boxes


@dataclass
class Request:
    source: Any  # a path, a URL, a camera's index, or images
    tracker: str
    options: dict[str, Any]
    starts: Starts
    first: int | None  # frames count from 1
    last: int | None
    backward: bool
    show: bool
    save_keys: Path | None
    outputs: Outputs
    timeout: float
    verbose: bool  # a progress bar and notes on standard error


class Run:
    """Everything is checked before any file is opened, so a mistake destroys nothing."""

    def __init__(self, request: Request, stack: ExitStack) -> None:
        """`stack` closes whatever is opened, however the run ends."""
        self._request, self._stack = request, stack
        self.advice: list[Advice] = []
        self._targets: list[Target] = []
        self._rotates = resolve_options(request.tracker, request.options).rotates
        self._new_trackers = partial(MultiTracker, request.tracker, **request.options)
        if request.show and not has_display():
            raise ValueError("there is no display for the window of --show")

        self._inputs = request.starts.files()
        self._source = stack.enter_context(closing(self._open_source()))
        self._plan()
        if request.show:
            path, outputs = request.save_keys, request.outputs
            self._corrections = Corrections(path, self._source, self._inputs, outputs)

    def answers(self) -> Generator[Answer, None, None]:
        request, source = self._request, self._source
        if request.show:
            with closing(self._show()) as shown:
                # What can be read again gets the rows of a run that is repeated from the keys.
                yield from self._recorded(shown) if source.live else deque(shown, maxlen=0)
            if not self._job.keys:
                raise ValueError("no box was drawn")
            if source.live:
                return
            self._begin_reading()
            request.outputs.check(self._inputs, self._targets)

        labelling, (first, last) = Labelling(self._job, source), self._span
        end = min(filter(None, (last, source.length)), default=0)  # 0 if a video does not say
        has_rows_there = request.outputs.table is None and sys.stdout.isatty()
        hidden = True if has_rows_there or not request.verbose else None  # None: on a terminal
        with tqdm(total=max(end - first + 1, 0), unit="frame", miniters=0, disable=hidden) as bar:

            def progress(number: int, is_backwards: bool) -> None:
                bar.set_postfix_str(f"back at {number}" * is_backwards, refresh=False)
                bar.update(0 if is_backwards else number - first + 1 - bar.n)

            with closing(labelling.run(self._frames, progress)) as tracked:
                yield from self._recorded(tracked)
        self._check_end(labelling.reached, end)
        if not self._job.only_starts:
            self.advice = labelling.adviser.best
            self._note(describe(self.advice))

    def _open_source(self) -> Source:
        request = self._request
        given = Path(request.source) if isinstance(request.source, PathLike) else request.source
        is_named = isinstance(given, str | int | Path)
        is_stream = is_named and is_live(given)
        if is_named and not is_stream:
            self._inputs.append(Path(given))
        request.outputs.check(self._inputs)  # before the user draws any box
        if is_stream or request.show:  # where somebody would see a frame stall
            self._new_trackers().warm_up()
            gc.collect()  # a full collection of numba's objects would stall one too
        return open_source(given, request.timeout) if is_named else FrameSeries(request.source)

    def _plan(self) -> None:
        request, source = self._request, self._source
        self._clip = source.clip()
        first, last, starts = request.starts.locate(source, self._clip, request.first, request.last)
        rows: list[Row] = [
            (s.frame, name, s.region) for s, name in zip(starts, names_of(starts), strict=True)
        ]
        for given in request.starts.keys:
            rows += key_rows(given, source, self._clip, first)
        if request.starts.keys and not (rows or request.show):
            raise ValueError("there are no keys")
        self._job = job = Job(
            checked_keys(rows, request.tracker, self._clip.size, first),
            self._new_trackers,
            first,
            last,
            request.backward,
            only_starts=not (request.starts.keys or request.show),
            explains=request.outputs.debug,
            needs_pixels=request.outputs.needs_pixels,
        )
        head = self._begin_reading()
        if not (rows or request.show):
            starts = [Start(first, "", box) for box in draw_boxes(head.image)]
            job.keys.update(
                {name: {first: s.region} for s, name in zip(starts, names_of(starts), strict=True)}
            )
        self._list_targets()
        request.outputs.check(self._inputs, self._targets)
        self._note(origins(starts, first))

    def _begin_reading(self) -> Frame:
        """Returns the first frame, which `_frames` will give too."""
        job, source = self._job, self._source
        keys = list(job.keys.values())
        self._span = span(cut(keys, job.first, job.last, job.backward), job.first, job.last)
        first, last = self._span
        frames = source.frames(first, last, keep={job.first}.union(*keys))
        if (head := next(frames, None)) is None:
            raise ValueError(f"{source.name} ends before frame {job.first}")
        if source.path:  # a batch would hold a live source's rows back
            frames = self._stack.enter_context(closing(decode_ahead(frames)))
        self._frames: Iterator[Frame] = itertools.chain([head], frames)
        return head

    def _list_targets(self) -> list[Target]:
        """In place, since the outputs of a live run are open while the user adds to them."""
        segments = PRESETS[self._request.tracker].needs == "mask"
        self._targets[:] = targets_of(self._job.keys, self._rotates, segments)
        return self._targets

    def _show(self) -> Generator[Answer, None, None]:
        def changed() -> list[Target]:
            self._corrections.save(self._job.keys)
            return self._list_targets()

        last = self._job.last
        frames = itertools.takewhile(
            lambda each: each.number <= (last or each.number), self._frames
        )
        try:
            with closing(Review(self._job, self._source, frames)) as review:
                period = 0 if self._source.live else 1 / self._source.fps
                yield from Player(review, self._targets, changed, period, self._job.explains).play()
        finally:
            if self._corrections.is_saved:
                self._note(f"the keys are in {self._corrections.path}")

    def _recorded(self, answers: Iterator[Answer]) -> Iterator[Answer]:
        outputs, record = self._request.outputs, None
        with ExitStack() as stack:
            for frame, results in answers:
                if outputs.video:  # which is drawn on, while the frame may be needed again
                    frame = frame._replace(image=frame.image.copy())
                if record is None:
                    opened = outputs.open(self._targets, frame, self._source.playback, self._clip)
                    record = stack.enter_context(opened)
                record(frame, {str(name): result for name, result in results.items()})
                yield frame, results

    def _check_end(self, reached: int, end: int) -> None:
        job, source = self._job, self._source
        if reached < job.first:
            raise ValueError(f"{source.name} ends before frame {job.first}")
        latest = max(itertools.chain.from_iterable(job.keys.values()))
        if reached != self._span[1] and latest > reached:
            what = "a target starts" if job.only_starts else "there is a key"
            raise ValueError(f"{what} in frame {latest}, but {source.name} has {reached}")
        if reached < end - max(2, end // 100):  # a video's length is an estimate
            message = (
                f"{source.name} ended at frame {reached}, though it claims about "
                f"{source.length}; it may be truncated, or have a variable frame rate"
            )
            self._note(message)
            if not self._request.verbose:
                warnings.warn(message, stacklevel=4)
        elif source.live and reached != self._span[1]:
            self._note(f"{source.name} ended after frame {reached}")

    def _note(self, message: str) -> None:
        if message and self._request.verbose:
            print(f"structrack: {message}", file=sys.stderr)
