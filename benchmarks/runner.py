"""Run trackers over the seven sets by the toolkit's protocols, without a process for each run.

A sequence is decoded once for all trackers. Results go where `vot evaluate` would put them, equal
its own up to the digits that TraX sends, and are kept until the code that made them changes.
"""

import ast
import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from loky import ProcessPoolExecutor
from tqdm import tqdm
from vot.dataset import load_sequence
from vot.region import Mask, Polygon, Rectangle, Special, calculate_overlap
from vot.region.io import write_trajectory

import structrack
import structrack_core
from structrack.presets import PRESETS
from structrack.regions import Region
from structrack.server.binding import ABSENT_BOX
from structrack.server.objects import Objects
from structrack_core.geometry import size_of
from structrack_core.imaging.masks import MaskPatch

UNKNOWN, INITIALISED, FAILED = 0, 1, 2  # the toolkit's special regions
RESTART_AFTER = 5
NUDGES = [(0, 0), (1, 0), (0, -1)]  # px by which each repetition moves a fusion tracker's start
PACKAGE, CORE = (Path(module.__file__).parent for module in (structrack, structrack_core))


class Protocol(NamedTuple):
    workspace: str
    experiment: str = "baseline"
    restarts: bool = False
    long_term: bool = False  # whether a lost target is reported absent

    def order(self, length: int) -> range:
        if self.experiment == "reversed":
            return range(length - 1, -1, -1)
        return range(length // 3 if self.experiment == "late" else 0, length)


BOXES = Protocol("boxes")
RETURNS, MASKS, GROUPS = (Protocol(name, long_term=True) for name in ("returns", "masks", "groups"))
WIDE = (BOXES, RETURNS, MASKS, GROUPS)
VOT = Protocol("vot2015", restarts=True)
VOT_REVERSED = Protocol("vot2015", "reversed", restarts=True)
VOT_LATE = Protocol("vot2015", "late", restarts=True)  # from a third of the way in
OTB = Protocol("otb", "unsupervised")
DAVIS = Protocol("davis", "unsupervised")


class Run(NamedTuple):
    """A tracker, written NAME or NAME:OPTION=VALUE:..., under one protocol with one seed."""

    spec: str
    protocol: Protocol
    seed: int = 0

    @property
    def nudge(self) -> tuple[int, int]:
        """The fusion trackers draw no random numbers, so their repetitions start differently."""
        return NUDGES[self.seed] if PRESETS[parse(self.spec)[0]].family == "fusion" else (0, 0)

    def folder(self, root: Path, sequence: str) -> Path:
        results = root / self.protocol.workspace / "results"
        name = f"{identifier(self.spec)}-seed{self.seed}"
        return results / name / self.protocol.experiment / sequence

    def is_done(self, root: Path, sequence: str) -> bool:
        stamp = self.folder(root, sequence) / "source"
        return stamp.exists() and stamp.read_text() == source_of(parse(self.spec)[0])


def identifier(spec: str) -> str:
    return spec.translate(str.maketrans(":=.+", "_-p_"))


def parse(spec: str) -> tuple[str, dict[str, str]]:
    name, *settings = spec.split(":")
    return name, dict(each.split("=") for each in settings)


def create(spec: str, **more: Any) -> structrack.MultiTracker:
    name, options = parse(spec)
    return structrack.MultiTracker(name, **options, **more)


def sequence_names(workspace: Path) -> list[str]:
    return (workspace / "sequences" / "list.txt").read_text().split()


def read_frames(sequence: Any, count: int | None = None) -> list[Any]:
    return [cv2.imread(sequence.frame(i).filename()) for i in range(len(sequence))[:count]]


def stems(sequence: Any) -> dict[str, str]:
    """For each object, how the names of its result files begin."""
    keys = sorted(sequence.objects())
    return {key: sequence.name if len(keys) == 1 else f"{sequence.name}_{key}" for key in keys}


@cache
def source_of(name: str) -> str:
    """A digest of the code behind a tracker's results."""
    preset = PRESETS[name]
    folders = [CORE, PACKAGE / "families" / preset.family] + [PACKAGE / "models"] * bool(
        preset.needs
    )
    files = [file for folder in folders for file in folder.rglob("*.py")]
    files += [*PACKAGE.glob("*.py"), *PACKAGE.glob("families/*.py"), PACKAGE / "server/objects.py"]
    return _digest([*sorted(files), Path(__file__)])


def complete(root: Path, runs: list[Run], jobs: int) -> None:
    """Make the results that are missing or out of date."""
    work = [
        (root, workspace, name, missing)
        for workspace in sorted({run.protocol.workspace for run in runs})
        for name in sequence_names(root / workspace)
        if (missing := [
            run
            for run in dict.fromkeys(runs)
            if run.protocol.workspace == workspace and not run.is_done(root, name)
        ])
    ]  # fmt: skip
    # numba notices a change in a kernel's own file, but not in the kernels that it calls.
    kernels = root / "numba" / _digest(sorted(CORE.rglob("*.py")))
    with ProcessPoolExecutor(jobs, env={"NUMBA_CACHE_DIR": str(kernels)}) as pool:
        for _ in tqdm(pool.map(_run_sequence, work), total=len(work), unit="sequence"):
            pass


def follow(
    trackers: structrack.MultiTracker,
    frames: Sequence[Any],
    truths: Sequence[Sequence[Any]],
    protocol: Protocol,
    nudge: tuple[int, int] = (0, 0),
) -> Iterator[list[tuple[Any, float]]]:
    """For each frame, each object's region in the toolkit's form, and the confidence."""
    objects, start = Objects(trackers, protocol.long_term), 0
    for index, (frame, *truth) in enumerate(zip(frames, *truths, strict=False)):
        if index == start:
            objects.clear()
            for region in truth:
                objects.add(frame, _from_toolkit(region.move(*nudge)))
        if index <= start:
            yield [(Special(INITIALISED if index == start else UNKNOWN), np.nan)] * len(truth)
            continue
        answers = [(_to_toolkit(region), chance) for region, chance in objects.follow(frame)]
        if protocol.restarts and calculate_overlap(answers[0][0], truth[0], size_of(frame)) <= 0:
            answers, start = [(Special(FAILED), answers[0][1])], index + RESTART_AFTER
        yield answers


def _run_sequence(job: tuple[Path, str, str, list[Run]]) -> None:
    root, workspace, name, runs = job
    cv2.setNumThreads(1)
    sequence = load_sequence(str(root / workspace / "sequences" / name))
    images, names = read_frames(sequence), stems(sequence)
    for run in runs:
        order, folder = run.protocol.order(len(images)), run.folder(root, name)
        frames, *truths = (
            [each[i] for i in order] for each in (images, *map(sequence.object, names))
        )
        rows = follow(create(run.spec, seed=run.seed), frames, truths, run.protocol, run.nudge)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "source").unlink(missing_ok=True)
        for stem, answers in zip(names.values(), zip(*rows, strict=True), strict=True):
            regions, confidences = zip(*answers, strict=True)
            write_trajectory(str(folder / f"{stem}_001.bin"), list(regions))
            np.savetxt(folder / f"{stem}_001_confidence.value", confidences, "%.4f")
        (folder / "source").write_text(source_of(parse(run.spec)[0]))


def _digest(files: list[Path]) -> str:
    """Of what the files say; comments and layout do not count."""
    trees = (ast.dump(ast.parse(file.read_bytes())) for file in files)
    return hashlib.sha256("".join(trees).encode()).hexdigest()[:16]


def _from_toolkit(region: Any) -> Region:
    if isinstance(region, Mask):
        return Region.from_mask(MaskPatch(region.mask, *region.offset))
    if isinstance(region, Polygon):
        return Region.from_points(region.points())
    return Region.from_box((region.x, region.y, region.width, region.height))


def _to_toolkit(region: Region | None) -> Any:
    if region and (mask := region.mask):
        return Mask(mask.pixels, (mask.x, mask.y))
    if region and region.kind == "polygon":
        return Polygon(list(map(tuple, region.points)))
    return Rectangle(*region.box if region else ABSENT_BOX)
