"""Run trackers over a VOT workspace's sequences in this process, by the toolkit's protocols.

A sequence is decoded once for all trackers and no process is started, which makes a hundred
configurations affordable. Results go where `vot evaluate` would put them, and equal its own
up to the four decimals that TraX sends.
"""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from structrack.shapes import answer, as_region
from tqdm import tqdm
from vot.dataset import load_sequence
from vot.region import Mask, Polygon, Rectangle, Special, calculate_overlap
from vot.region.io import write_trajectory

import structrack
from structrack_core.geometry import size_of
from structrack_core.imaging.masks import MaskPatch

UNKNOWN, INITIALISED, FAILED = 0, 1, 2  # the toolkit's special regions
RESTART_AFTER = 5


class Protocol(NamedTuple):
    workspace: str
    experiment: str
    restarts: bool

    def order(self, length: int) -> range:
        if self.experiment == "reversed":
            return range(length - 1, -1, -1)
        return range(length // 3 if self.experiment == "late" else 0, length)


VOT = Protocol("vot2015", "baseline", restarts=True)
VOT_REVERSED = Protocol("vot2015", "reversed", restarts=True)
VOT_LATE = Protocol("vot2015", "late", restarts=True)  # from a third of the way in
OTB = Protocol("otb", "unsupervised", restarts=False)
DAVIS = Protocol("davis", "unsupervised", restarts=False)


class Run(NamedTuple):
    """A tracker, written NAME or NAME:OPTION=VALUE:..., under one protocol with one seed."""

    spec: str
    protocol: Protocol
    seed: int

    def trajectory(self, root: Path, sequence: str) -> Path:
        folder = f"{identifier(self.spec)}-seed{self.seed}"
        results = root / self.protocol.workspace / "results" / folder
        return results / self.protocol.experiment / sequence / f"{sequence}_001.bin"


def identifier(spec: str) -> str:
    return spec.translate(str.maketrans(":=.+", "_-p_"))


def create(spec: str, **more: Any) -> structrack.Tracker:
    name, *settings = spec.split(":")
    return structrack.create(name, **dict(setting.split("=") for setting in settings), **more)


def sequence_names(workspace: Path) -> list[str]:
    return (workspace / "sequences" / "list.txt").read_text().split()


def read_frames(sequence: Any, count: int | None = None) -> list[Any]:
    return [cv2.imread(sequence.frame(i).filename()) for i in range(len(sequence))[:count]]


def complete(root: Path, runs: list[Run], jobs: int) -> None:
    """Make the results that are missing."""
    work = [
        (root, workspace, name, missing)
        for workspace in sorted({run.protocol.workspace for run in runs})
        for name in sequence_names(root / workspace)
        if (missing := [
            run
            for run in dict.fromkeys(runs)
            if run.protocol.workspace == workspace and not run.trajectory(root, name).exists()
        ])
    ]  # fmt: skip
    with ProcessPoolExecutor(jobs) as pool:
        for _ in tqdm(pool.map(_replay_sequence, work), total=len(work), unit="sequence"):
            pass


def _replay_sequence(job: tuple[Path, str, str, list[Run]]) -> None:
    root, workspace, name, runs = job
    sequence = load_sequence(str(root / workspace / "sequences" / name))
    frames, truth = read_frames(sequence), sequence.groundtruth()
    for run in runs:
        order = run.protocol.order(len(frames))
        pairs = [(frames[i], truth[i]) for i in order]
        tracker = create(run.spec, seed=run.seed)
        regions, confidences = zip(*follow(tracker, pairs, run.protocol.restarts), strict=True)
        path = run.trajectory(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(path.with_name(f"{path.stem}_confidence.value"), confidences, "%.4f")
        partial = path.with_name("partial.bin")
        write_trajectory(str(partial), list(regions))
        partial.replace(path)


def follow(
    tracker: structrack.Tracker, pairs: list[tuple[Any, Any]], restarts: bool
) -> Iterator[tuple[Any, float]]:
    """The toolkit's region and the confidence for each (frame, true region)."""
    start = 0
    for index, (frame, truth) in enumerate(pairs):
        size = size_of(frame)
        if index < start:
            yield Special(UNKNOWN), np.nan
        elif index == start:
            kind = truth.type.name.lower()
            tracker.init(frame, as_region(_from_toolkit(truth), size))
            yield Special(INITIALISED), np.nan
        else:
            result = tracker.update(frame)
            region = _to_toolkit(answer(result, kind, tracker.rotates))
            if restarts and calculate_overlap(region, truth, size) <= 0:
                region, start = Special(FAILED), index + RESTART_AFTER
            yield region, result.confidence


def _from_toolkit(region: Any) -> Any:
    if isinstance(region, Mask):
        return MaskPatch(region.mask, *region.offset)
    if isinstance(region, Polygon):
        return np.array(region.points())
    return region.x, region.y, region.width, region.height


def _to_toolkit(shape: Any) -> Any:
    if isinstance(shape, MaskPatch):
        return Mask(shape.pixels, (shape.x, shape.y), optimize=True)
    return Rectangle(*shape) if isinstance(shape, tuple) else Polygon(list(map(tuple, shape)))
