"""How `init` and `update` scale with the frame, the target and the number of targets."""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from clips import LOOP, Clip
from report import update_rows, write_table
from tqdm import tqdm

import structrack

HD, UHD = (1280, 720), (3840, 2160)
TURNS, FRAMES_PER_TURN = 10, 21


class Case(NamedTuple):
    clip: Clip
    degrees: float = 0  # of the first box
    from_rgb: bool = False  # whether frames come as rgb[..., ::-1]


CASES = {
    "320x240": Case(Clip((320, 240))),
    "1280x720": Case(Clip(HD)),
    "3840x2160": Case(Clip(UHD)),
    "10 px": Case(Clip(HD, 10)),
    "800 px": Case(Clip(UHD, 800)),
    "800 px, RGB view": Case(Clip(UHD, 800), from_rgb=True),
    "Turned 45°": Case(Clip(HD), degrees=45),
    "10 targets": Case(Clip(HD, targets=10)),
}


@cache
def _images(case: Case) -> list[np.ndarray]:
    images = case.clip.images()
    return [image[..., ::-1].copy()[..., ::-1] for image in images] if case.from_rgb else images


def _timed(name: str, case: Case) -> Iterator[float]:
    """Milliseconds of processor time for `init`, and then for each frame."""
    images = _images(case)
    trackers = structrack.MultiTracker(name)
    trackers.warm_up()
    for index in itertools.count():
        start = time.thread_time()
        if index:
            trackers.update(images[index % LOOP])
        for key, region in enumerate([] if index else case.clip.regions()):
            trackers.add(
                key, images[0], region.rotated.turned(math.radians(case.degrees)).corners()
            )
        yield (time.thread_time() - start) * 1e3


def _rows(name: str) -> tuple[list[str], list[str]]:
    """The cases take turns in blocks of frames, so that load on the machine hits them alike."""
    runs = {title: _timed(name, case) for title, case in CASES.items()}
    starts = {title: next(run) for title, run in runs.items()}
    times: dict[str, list[float]] = {title: [] for title in CASES}
    for _, (title, run) in itertools.product(range(TURNS), runs.items()):
        times[title] += itertools.islice(
            run, math.ceil(FRAMES_PER_TURN / CASES[title].clip.targets)
        )
    ms = {title: np.mean(values) for title, values in times.items()}
    slowest = max(np.percentile(times[title], 99) / ms[title] for title in CASES)
    ratios = [ms["3840x2160"] / ms["1280x720"], ms["800 px"] / ms["3840x2160"], slowest]
    inits = [f"{starts[title]:.1f}" for title in ("10 px", "1280x720", "800 px")]
    return (
        [f"`{name}`", *(f"{value:.2f}" for value in ms.values())],
        [f"`{name}`", *(f"{value:.2f}" for value in ratios), " / ".join(inits)],
    )


def breadth(names: Sequence[str]) -> None:
    times, ratios = zip(*map(_rows, tqdm(names)), strict=True)
    update_rows("breadth", ["Tracker", *CASES], times)
    titles = [
        "9x the area",
        "800 / 60 px",
        "99th percentile / mean",
        "`init`, ms: 10 / 60 / 800 px",
    ]
    update_rows("breadth-ratios", ["Tracker", *titles], ratios)


def _ratio(first: Callable[[int], object], second: Callable[[int], object]) -> list[str]:
    """Median milliseconds per frame of two runs that take turns, and the first over the second."""

    def turn(step: Callable[[int], object]) -> float:
        start = time.perf_counter()
        for index in range(1, LOOP + 1):
            step(index % LOOP)
        return (time.perf_counter() - start) / LOOP * 1e3

    ms = np.median([[turn(first), turn(second)] for _ in range(5)], axis=0)
    return [f"{ms[0]:.1f}", f"{ms[1]:.1f}", f"{ms[0] / ms[1]:.2f}"]


def _stepper(
    name: str, clip: Clip, is_gone: bool = False, **options: int
) -> Callable[[int], object]:
    images, trackers = clip.images(), structrack.MultiTracker(name, **options)
    trackers.warm_up()
    for key, region in enumerate(clip.regions()):
        trackers.add(key, images[0], region)
    later = [clip.background()] * LOOP if is_gone else images
    return lambda index: trackers.update(later[index])


def threads() -> None:
    names = ("fct", "sct", "struck", "objstruck", "fusion", "fusion-mask")
    cases = [(name, "10", Clip(HD, targets=10)) for name in names]
    cases += [("fusion-mask", "1", Clip(HD)), ("fusion-mask", "1, a mask", Clip(HD, masks=True))]
    rows = [
        [f"`{name}`", targets, *_ratio(*(_stepper(name, clip, threads=n) for n in (1, 2)))]
        for name, targets, clip in cases
    ]
    write_table("threads", ["Tracker", "Targets", "One thread, ms", "Two, ms", "Ratio"], rows)


def search() -> None:
    clips = [Clip(HD, 30), Clip(HD, 60), Clip(HD, 120), Clip(UHD, 120)]
    rows = [
        [str(c), *_ratio(_stepper("fusion", c, is_gone=True), _stepper("fusion", c))] for c in clips
    ]
    write_table("search", ["`fusion`", "Searching, ms", "Tracking, ms", "Ratio"], rows)
