"""Time each format, written and read: python benchmarks/formats.py [FORMAT ...]

Prints CPU time and peak memory for 1 and 50 targets at 1080p, each on a short run and on one ten
times as long. The targets of `masks`, and of "coco+" and "cvat+", are ovals 100 pixels wide.
"""

import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import cv2
from clips import Clip as Footage
from tabulate import tabulate

from structrack.media.annotations import read_tracks
from structrack.media.sources import Frame, Playback
from structrack.media.tracks import Clip
from structrack.result import Result
from structrack.video.outputs import Outputs
from structrack.video.target import Target
from structrack_core.geometry import RotatedBox
from structrack_core.imaging.masks import MaskPatch

SIZE = (1920, 1080)
OVAL = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (100, 100))
ROWS = dict.fromkeys(("csv", "jsonl", "vot", "mot", "coco", "cvat"), 5000)  # of a short run
ROWS |= dict.fromkeys(("coco+", "cvat+"), 1000)
FRAMES = dict.fromkeys(("yolo", "masks"), 15)


def _write(name: str, path: Path, count: int, length: int) -> tuple[float, float]:
    kind = "mask" if name in ("coco+", "cvat+", "masks") else "rectangle"
    targets = [Target(f"target {n + 1}", n + 1, kind) for n in range(count)]
    image, outputs = Footage(SIZE).images()[0], Outputs(path, name.rstrip("+"))
    start = time.process_time()
    with outputs.open(targets, Frame(1, image), Playback(), Clip(SIZE, length)) as record:
        for number in range(1, length + 1):
            results = {}
            for index, target in enumerate(targets):
                x, y = index % 10 * 180 + number % 50, index // 10 * 200
                box = RotatedBox.from_box((x + 0.25, y + 0.5, 100, 100))
                results[target.name] = Result(box, SIZE, 0.9, segment=MaskPatch(OVAL, x, y))
            record(Frame(number, image), results)
    return _cost(start)


def _read(path: Path, length: int) -> tuple[float, float]:
    start = time.process_time()
    for file in path.parent.glob("out*.txt") if path.suffix == ".txt" else [path]:
        for track in read_tracks(file, Clip(SIZE, length)).tracks.values():
            assert len(track.keys()) == length
    return _cost(start)


def _cost(start: float) -> tuple[float, float]:
    """Seconds, and the process's peak in MB."""
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _cells(name: str, count: int, pool: ProcessPoolExecutor) -> list[str]:
    short = FRAMES.get(name) or ROWS[name] // count
    written, read = [], []
    for length in (short, 10 * short):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "out.txt" if name == "vot" else "out")
            for costs, job in ((written, (_write, name, path, count)), (read, (_read, path))):
                seconds, peak = pool.submit(*job, length).result()
                costs.append((1000 * seconds / length, peak))
    return [f"{a[0]:.2g}, {b[0]:.2g} ms; {b[1] - a[1]:+z.0f} MB" for a, b in (written, read)]


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice([*ROWS, *FRAMES]))
def main(names: tuple[str, ...]) -> None:
    context = multiprocessing.get_context("forkserver")  # a fresh peak for each job
    context.set_forkserver_preload(["__main__", "structrack.video.outputs", "clips"])
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        rows = [[n, *_cells(n, 1, pool), *_cells(n, 50, pool)] for n in names or ROWS | FRAMES]
    print(tabulate(rows, ["Format", "Write 1", "Read 1", "Write 50", "Read 50"], "github"))


if __name__ == "__main__":
    main()
