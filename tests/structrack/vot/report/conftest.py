"""A workspace in which it is known where each tracker fails."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from vot.region import Rectangle, Special
from vot.tracker.results import Trajectory

from structrack.vot.report.compare import compare
from structrack.vot.workspace.toolkit import load_workspace

LENGTH = 40
AWKWARD = "=<img src=x onerror=alert(1)>&_$x$#"  # a name that only a user's own folder can have
# From this frame on, `drifts` lies 60 px to the right of the truth, which is 40 px wide.
LOST_FROM = {"s2": 11, "s10": 31, AWKWARD: LENGTH + 1}
ABSENT, UNANNOTATED = range(21, 26), range(3, 5)  # frames of s10


def store(workspace, experiment, tracker, sequence, run, lefts):
    """A left edge for each frame, None for absence, or one of the toolkit's codes."""
    trajectory = Trajectory(len(lefts))
    for index, left in enumerate(lefts):
        region = Rectangle(0, 0, 0, 0) if left is None else left
        region = Rectangle(left, 100, 40, 40) if isinstance(left, int) else region
        trajectory.set(index, region, {"time": 0.01, "confidence": 0.75 if left == 100 else 0.25})
    results = workspace.stack[experiment].results(
        workspace.registry[tracker], workspace.dataset[sequence]
    )
    trajectory.write(results, f"{sequence}_{run}")


@pytest.fixture(scope="session")
def failing(tmp_path_factory, make_workspace, short_stack):
    """`holds` is always right. Each frame is of one grey, five times its number."""
    folder = tmp_path_factory.mktemp("failing")
    for name in ("s2", "s10", "x"):
        (folder / "data" / name).mkdir(parents=True)
        (folder / "data" / name / "groundtruth.txt").write_text("100,100,40,40\n" * LENGTH)
        for number in range(1, LENGTH + 1):
            picture = np.full((240, 320, 3), 5 * number, np.uint8)
            cv2.imwrite(str(folder / "data" / name / f"{number:08d}.png"), picture)
    stack = short_stack(folder, "unsupervised", "supervised", "multistart")
    root = make_workspace(
        folder / "w", stack, folder / "data", trackers={"holds": "x", "drifts": "x"}
    )
    (root / "sequences/x").rename(root / "sequences" / AWKWARD)
    (root / "sequences/list.txt").write_text("\n".join(LOST_FROM))
    rows = dict.fromkeys(range(1, LENGTH + 1), "100,100,40,40")
    rows |= dict.fromkeys(ABSENT, "nan,nan,nan,nan") | dict.fromkeys(UNANNOTATED, "0")
    (root / "sequences/s10/groundtruth.txt").write_text("\n".join(rows.values()))

    workspace, start = load_workspace(root), [Special(Trajectory.INITIALIZATION)]
    for name, lost in LOST_FROM.items():
        right = [None if name == "s10" and n in ABSENT else 100 for n in range(2, LENGTH + 1)]
        wrong = [100 if n < lost else 160 for n in range(2, LENGTH + 1)]
        store(workspace, "unsupervised", "holds", name, "001", start + right)
        store(workspace, "unsupervised", "drifts", name, "001", start + wrong)
    failure = [130, Special(Trajectory.FAILURE), *[Special(0)] * 4]
    store(
        workspace,
        "baseline",
        "drifts",
        "s2",
        "001",
        start + [100] * 4 + failure + start + [100] * 28,
    )
    store(workspace, "multistart", "drifts", "s2", "00000000", start + [100] * 39)
    store(workspace, "multistart", "drifts", "s2", "00000039", start + [100] * 9 + [160] * 30)
    return root


@pytest.fixture
def copied(cli, failing):
    return Path(shutil.copytree(failing, "w", ignore=shutil.ignore_patterns("reports")))


@pytest.fixture(scope="session")
def report(failing):
    return compare(failing, [], baseline="holds", plotted=["s10", AWKWARD]).folder


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD
