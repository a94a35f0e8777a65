"""Plays a run in a window, where the user can pause, step back and correct it."""

import itertools
import time
from collections.abc import Callable, Generator, Hashable
from contextlib import closing, suppress

from structrack.regions import Region
from structrack.video.keys.labelling import Answer
from structrack.video.rendering import draw
from structrack.video.target import Absent, Target
from structrack.video.window.review import Review
from structrack.video.window.screen import ENTER, ESCAPE, NO_KEY, Screen, WindowClosed
from structrack_core.geometry import shared_area, size_of
from structrack_core.imaging.levels import Stretch

TITLE = "structrack: watch and correct"
HELP = (
    "space: play or pause    left, right: step    down, up: ten frames    q: finish",
    "drag: redraw    click, t: choose a target    n: new target    e: end the target",
)
# The arrows' codes on Linux, Windows and macOS, and keys that do the same.
STEPS = (
    dict.fromkeys((0xFF51, 0x250000, 0xF702, ord(",")), -1)
    | dict.fromkeys((0xFF53, 0x270000, 0xF703, ord(".")), 1)
    | dict.fromkeys((0xFF54, 0x280000, 0xF701, ord("b")), -10)
    | dict.fromkeys((0xFF52, 0x260000, 0xF700, ord("f")), 10)
)
FINISH = (ord("q"), ESCAPE, *ENTER)
POLL_SECONDS = 0.02
SMALLEST_DRAG = 3  # px; less is a click


class Player:
    """`changed` is called after each correction, and returns the targets as they now are."""

    def __init__(
        self,
        review: Review,
        targets: list[Target],
        changed: Callable[[], list[Target]],
        period: float,
        debug: bool,
    ) -> None:
        self._review, self._changed, self._period, self._debug = review, changed, period, debug
        self._targets = targets
        self._stretch = Stretch(review.frame.image)
        self._chosen: Hashable = next(iter(review.results), None)  # None: the next box is new
        self._is_playing, self._has_ended = bool(review.results), False
        self._told = 0  # the last frame that was handed on

    def play(self) -> Generator[Answer, None, None]:
        """Gives each frame's results once, as they stand when the user first moves past it."""
        screen = Screen(TITLE, size_of(self._review.frame.image))
        with closing(screen), suppress(WindowClosed):
            due = time.monotonic()
            self._paint(screen)
            while True:
                key = screen.wait(due - time.monotonic() if self._is_playing else POLL_SECONDS)
                box = None if screen.is_dragging else screen.take_box()
                is_idle = not (self._is_playing or box) and key == NO_KEY
                if screen.is_dragging or box or key in STEPS:
                    self._is_playing = False
                if box:
                    self._take(box)
                if key in FINISH:
                    break
                self._obey(key)
                due = max(due + self._period, time.monotonic())
                due = min(due, time.monotonic() + self._period)
                yield from self._move(STEPS.get(key, int(self._is_playing)))
                if not is_idle:
                    self._paint(screen)
        yield from self._tell()

    def _obey(self, key: int) -> None:
        names = list(self._review.results)
        if key == ord(" "):
            self._is_playing = not self._is_playing
        elif key == ord("n"):
            self._chosen, self._is_playing = None, False
        elif key == ord("t") and names:
            following = names.index(self._chosen) + 1 if self._chosen in names else 0
            self._chosen = names[following % len(names)]
        elif key == ord("e") and self._chosen in names:
            self._correct(None)

    def _take(self, box: Region) -> None:
        results = self._review.results
        if min(box.box[2:]) >= SMALLEST_DRAG:
            if self._chosen not in results:
                taken = set(map(str, results))
                self._chosen = next(str(n) for n in itertools.count(1) if str(n) not in taken)
            self._correct(box)
            return
        point = box.rotated.resized(1, 1)
        under = [name for name, result in results.items() if shared_area(result.rotated, point)]
        self._chosen = min(under, key=lambda name: results[name].rotated.side, default=self._chosen)

    def _correct(self, key: Region | None) -> None:
        self._review.correct(self._chosen, key)
        self._targets = self._changed()

    def _move(self, count: int) -> Generator[Answer, None, None]:
        if count < 0:
            self._review.back(-count)
            self._has_ended = False
        for _ in range(count):
            if self._review.is_at_newest:
                yield from self._tell()
            if not self._review.forward():
                self._is_playing, self._has_ended = False, True
                return

    def _tell(self) -> Generator[Answer, None, None]:
        review = self._review
        while not review.is_at_newest and review.is_live:
            review.forward()
        if review.results and review.frame.number > self._told:
            self._told = review.frame.number
            yield review.frame, review.results

    def _paint(self, screen: Screen) -> None:
        frame, results = self._review.frame, self._review.results
        picture = self._stretch.bgr(frame.image).copy()
        draw(
            picture, self._targets, {str(name): each for name, each in results.items()}, self._debug
        )
        state = "playing" if self._is_playing else "the end" if self._has_ended else "paused"
        chosen = "drag a box round a new target"
        if self._chosen in results:
            chosen = f"target {self._chosen}" + ", absent" * isinstance(
                results[self._chosen], Absent
            )
        screen.put(picture, f"frame {frame.number}, {state}: {chosen}", *HELP)
