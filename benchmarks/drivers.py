"""Run a tracker over a clip on disk through each interface, and time every frame."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from clips import Clip

import structrack
from structrack.vot.workspace.preparation import prepare_workspace
from structrack.vot.workspace.toolkit import run_vot

STRUCTRACK = (sys.executable, "-m", "structrack")


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Holds this process, and those that it starts meanwhile, to so many cores."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


class Drivers:
    """Each method returns the milliseconds of every frame after the first, decoding included."""

    def __init__(self, scratch: Path, clip: Clip, length: int) -> None:
        self._clip, self._root = clip, scratch / "workspace"
        stack = "multiobject" if clip.targets > 1 else "unsupervised"
        prepare_workspace(self._root, stack, [clip.sequence(scratch, length)])
        self.folder = self._root / "sequences" / "clip"

    def python(self, name: str) -> np.ndarray:
        """A plain loop of `cv2.imread` and `update`, on one core. It asks for no masks."""
        first, *files = map(str, sorted(self.folder.glob("color/*")))
        trackers = structrack.MultiTracker(name)
        trackers.warm_up()
        for key, region in enumerate(self._clip.regions()):
            trackers.add(key, cv2.imread(first), region)
        with on_cores(1):
            marks = [time.perf_counter()]
            for file in files:
                trackers.update(cv2.imread(file))
                marks.append(time.perf_counter())
        return np.diff(marks) * 1e3

    def trax(self, name: str) -> np.ndarray:
        """As `vot evaluate` records them, with its parsing of the reply.

        The toolkit needs a core of its own: it starts its clock after sending the request, so on a
        shared core some frames are half done by then.
        """
        shutil.rmtree(self._root / "results", ignore_errors=True)
        run_vot(self._root, "evaluate", name)
        return np.loadtxt(next((self._root / "results").rglob("*_time.value")))[1:] * 1e3

    def track(self, name: str) -> np.ndarray:
        """Between the rows of `structrack track`, held to one core so that it decodes in turn."""
        starts = [f"--annotation={file}" for file in sorted(self.folder.glob("groundtruth*"))]
        command = [*STRUCTRACK, "track", self.folder, *starts, "--tracker", name]
        with on_cores(1):
            process = subprocess.Popen(command, stdout=subprocess.PIPE)
        with process:
            _, *marks = [time.perf_counter() for _ in process.stdout]
        if process.returncode:
            raise RuntimeError("structrack track failed")
        return np.diff(marks[self._clip.targets - 1 :: self._clip.targets]) * 1e3


@contextmanager
def temporary_drivers(clip: Clip, length: int) -> Iterator[Drivers]:
    with TemporaryDirectory() as scratch:
        yield Drivers(Path(scratch), clip, length)
