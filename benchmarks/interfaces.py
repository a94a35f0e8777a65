"""Time what lies between the trackers and the user. Run it on an idle machine.

usage: python benchmarks/interfaces.py [--tracker NAME]... [start] [overhead] [parallel]

start      `structrack --help`, `import structrack`, and a warm start to the TraX handshake
overhead   TraX and `structrack track` against a plain loop of decoding and `update`, on one core
parallel   `structrack evaluate` on two cores against one
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

import structrack
from structrack.demo.scenes import SCENES, WIDTH, render
from structrack.media.images import write_image
from structrack.media.masks import EncodedMask
from structrack.shapes import as_region
from structrack.workspace.layouts import ONLY_OBJECT, Sequence
from structrack.workspace.preparation import prepare_workspace
from structrack.workspace.toolkit import run_vot
from structrack_core.geometry import RotatedBox
from structrack_core.patches import fill_box

REPEATS = 5
STRUCTRACK = (sys.executable, "-m", "structrack")
# Frame size, number of frames, and the kind of first region.
OVERHEAD_CASES = (
    ((320, 240), 3000, "box"),
    ((320, 240), 3000, "mask"),
    ((640, 480), 1500, "box"),
    ((1280, 720), 600, "box"),
    ((3840, 2160), 100, "box"),
    ((3840, 2160), 100, "mask"),
)


def seconds(*command):
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - began


def handshake_seconds(tracker):
    began = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*STRUCTRACK, "serve", tracker], **pipes) as server:
        if not server.stdout.readline().startswith(b"@@TRAX:hello"):
            sys.exit(f"{tracker} did not start")
        elapsed = time.perf_counter() - began
        server.communicate(b"@@TRAX:quit\n")
    return elapsed


def measure_start(trackers, _):
    def median(function, *arguments):
        function(*arguments)  # fills the caches
        return statistics.median(function(*arguments) for _ in range(REPEATS))

    print(f"structrack --help: {median(seconds, *STRUCTRACK, '--help'):.3f} s")
    print(f"import structrack: {median(seconds, sys.executable, '-c', 'import structrack'):.3f} s")
    for tracker in trackers or structrack.names():
        print(f"{tracker}, warm start to handshake: {median(handshake_seconds, tracker):.2f} s")


def long_sequence(folder, size, length, kind):
    """A demo scene at this size, played forwards and backwards, annotated in its first frame."""
    folder.mkdir()
    images, boxes = zip(*render(SCENES["lighting"]), strict=True)
    scale = size[0] / WIDTH
    files = [folder / f"{number}.jpg" for number in range(len(images))]
    for file, image in zip(files, images, strict=True):
        write_image(file, cv2.resize(image, None, fx=scale, fy=scale)[: size[1]])
    box = RotatedBox(*(value * scale for value in boxes[0][:4]))
    first = EncodedMask.encode(fill_box(box, size)) if kind == "mask" else box.bounds()
    there_and_back = files + files[-2:0:-1]
    frames = [there_and_back[index % len(there_and_back)] for index in range(length)]
    return Sequence(folder.name, frames, {ONLY_OBJECT: [first]})


@contextmanager
def on_cores(count):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def plain_loop(name, sequence, size):
    """Seconds per frame of decoding and `update`."""
    first = sequence.objects[ONLY_OBJECT][0]
    tracker = structrack.create(name)
    tracker.warm_up()
    region = as_region(first.decode(), size) if isinstance(first, EncodedMask) else first
    tracker.init(cv2.imread(str(sequence.frames[0])), region)
    paths = list(map(str, sequence.frames[1:]))
    began = time.perf_counter()
    for path in paths:
        tracker.update(cv2.imread(path))
    return (time.perf_counter() - began) / len(paths)


def over_trax(name, root):
    """Seconds per frame as `vot evaluate` records them, its own parsing of the reply included."""
    shutil.rmtree(root / "results", ignore_errors=True)
    run_vot(root, "evaluate", name)
    return np.loadtxt(next((root / "results").rglob("*_time.value")))[1:].mean()


def on_command_line(name, folder, length):
    """Seconds per frame of `structrack track`, from the arrival of the first row to the last."""
    command = [*STRUCTRACK, "track", folder, "--annotation", folder / "groundtruth.txt"]
    rows = folder.parents[1] / "rows.csv"
    rows.unlink(missing_ok=True)
    with subprocess.Popen([*command, "--tracker", name, "--out", rows]) as process:
        while process.poll() is None and not (rows.exists() and rows.stat().st_size):
            time.sleep(0.002)
        began = time.time()
    if process.returncode:
        sys.exit("structrack track failed")
    return (rows.stat().st_mtime - began) / (length - 1)


def measure_overhead(trackers, scratch):
    print("tracker   frames     start  plain ms   TraX  track")
    for size, length, kind in OVERHEAD_CASES:
        label = "{}x{}".format(*size)
        sequence = long_sequence(scratch / f"{label}-{kind}", size, length, kind)
        root = prepare_workspace(scratch / f"{sequence.name}-workspace", None, [sequence]).root
        folder = root / "sequences" / sequence.name
        for name in trackers or ["fct"]:
            with on_cores(1):
                rounds = [
                    (
                        plain_loop(name, sequence, size),
                        over_trax(name, root),
                        on_command_line(name, folder, length),
                    )
                    for _ in range(3)
                ]
            plain, *others = np.median(rounds, axis=0)
            added = "".join(f"{other / plain - 1:+7.0%}" for other in others)
            print(f"{name:9} {label:10} {kind:6} {plain * 1e3:8.2f}{added}", flush=True)


def measure_parallel(trackers, scratch):
    name = (trackers or ["struck"])[0]
    sequences = [long_sequence(scratch / f"clip{n}", (640, 480), 1000, "box") for n in range(8)]
    root = prepare_workspace(scratch / "parallel", None, sequences).root
    handshake_seconds(name)
    times = []
    for cores in (1, 2):
        with on_cores(cores):
            options = ["--workspace", root, "--force", "--jobs", cores]
            times.append(seconds(*STRUCTRACK, "evaluate", name, *options))
    print(
        f"evaluate {name}, 8 sequences of 1000 frames: {times[0]:.1f} s on one core, "
        f"{times[1]:.1f} s on two, {times[0] / times[1]:.2f} times as fast"
    )


def main():
    parts = {"start": measure_start, "overhead": measure_overhead, "parallel": measure_parallel}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--tracker", action="append", choices=structrack.names())
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"unknown part {min(unknown)}")
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts:
            parts[part](arguments.tracker, Path(scratch))


if __name__ == "__main__":
    main()
