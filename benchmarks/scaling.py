"""How `update` scales with frame size, target size, targets and time, through Python.

python benchmarks/scaling.py [TRACKER ...]
"""

import multiprocessing
import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import click
import cv2
import numpy as np
from report import write_table
from skimage import data

import structrack

Scene = tuple[list[np.ndarray], tuple[float, ...]]
LOOP = 16  # distinct frames; the target goes round a circle


def scene(frame: tuple[int, int], side: int) -> Scene:
    background = cv2.resize(data.coffee()[..., ::-1], frame)
    target = cv2.resize(
        data.astronaut()[30:220, 140:310, ::-1], (side, side), interpolation=cv2.INTER_AREA
    )
    frames, corners = [], []
    for turn in np.exp(2j * np.pi * np.arange(LOOP) / LOOP) * max(side / 8, 3):
        x, y = round((frame[0] - side) / 2 + turn.real), round((frame[1] - side) / 2 + turn.imag)
        frames.append(background.copy())
        frames[-1][y : y + side, x : x + side] = target
        corners.append((x, y))
    return frames, (*corners[0], side, side)


def timed(name: str, clip: Scene, targets: int = 1) -> Iterator[float]:
    """Milliseconds of processor time for `init`, and then for each frame."""
    frames, (x, y, width, height) = clip
    trackers = [structrack.create(name) for _ in range(targets)]
    for index in range(sys.maxsize):
        start = time.thread_time()
        for shift, tracker in enumerate(trackers):
            if index:
                tracker.update(frames[index % LOOP])
            else:
                tracker.init(frames[0], (x + shift, y, width, height))
        yield (time.thread_time() - start) * 1e3


def breadth(name: str, count: int) -> list[str]:
    """The cases take turns in blocks of frames, so that load on the machine hits them alike."""
    structrack.create(name).warm_up()
    cases = {
        "320": ((320, 240), 60, 1),
        "720p": ((1280, 720), 60, 1),
        "4K": ((3840, 2160), 60, 1),
        "10 px": ((1280, 720), 10, 1),
        "800 px": ((3840, 2160), 800, 1),
        "ten": ((1280, 720), 60, 10),
    }
    runs = {case: timed(name, scene(*size), n) for case, (*size, n) in cases.items()}
    starts = {case: next(run) for case, run in runs.items()}
    times: dict[str, list[float]] = {case: [] for case in cases}
    for _ in range(count // 20):
        for case, run in runs.items():
            times[case] += [next(run) for _ in range(3 if case == "ten" else 20)]
    ms = {case: np.mean(values) for case, values in times.items()}
    ratios = [ms["4K"] / ms["720p"], ms["800 px"] / ms["4K"], ms["ten"] / ms["720p"]]
    return [
        f"`{name}`",
        *(f"{value:.2f}" for value in [*list(ms.values())[:5], *ratios]),
        f"{starts['800 px']:.0f}",
    ]


def endurance(name: str, count: int) -> list[str]:
    """Needs a process of its own, whose peak memory it reads."""
    structrack.create(name).warm_up()
    run = timed(name, scene((640, 480), 60))
    next(run)
    medians, peaks = [], []
    for _ in range(10):
        medians.append(np.median([next(run) for _ in range(count // 10)]))
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    return [
        f"`{name}`",
        f"{medians[0]:.2f}",
        f"{medians[-1]:.2f}",
        f"{peaks[0]:.0f}",
        f"{peaks[-1]:.0f}",
    ]


@click.command(help=__doc__)
@click.argument("trackers", nargs=-1, type=click.Choice(structrack.names()))
@click.option("--part", type=click.Choice(["breadth", "endurance"]), help="Only this part.")
def main(trackers: tuple[str, ...], part: str | None) -> None:
    names = trackers or structrack.names()
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
        if part != "endurance":
            sizes = ["320x240", "1280x720", "3840x2160", "10 px", "800 px"]
            header = [
                "Tracker",
                *sizes,
                "9x area",
                "800 / 60 px",
                "10 targets / 1",
                "`init`, 800 px",
            ]
            write_table("breadth", header, pool.map(breadth, names, [100] * len(names)))
        if part != "breadth":
            header = [
                "Tracker",
                "ms, frames 1-1,000",
                "ms, 9,001-10,000",
                "MB at 1,000",
                "MB at 10,000",
            ]
            write_table("endurance", header, pool.map(endurance, names, [10_000] * len(names)))


if __name__ == "__main__":
    main()
