"""Fit the weights of the fusion trackers' evidence: python benchmarks/calibration.py DATASET

It runs a tracker on the tuning half of `boxes` and `returns`, and fits a logistic regression to
whether each candidate was on the target. New weights change what the tracker meets, so judge
them by a run on the wide sets.
"""

from pathlib import Path
from unittest import mock

import click
import numpy as np
from runner import BOXES, RETURNS, create, follow, read_frames, sequence_names
from scipy.optimize import minimize
from scipy.special import expit
from scores import ON_TARGET, halves, video_of
from tqdm import tqdm
from vot.dataset import load_sequence
from vot.region import Rectangle, calculate_overlap

from structrack.families.fusion import loop
from structrack.families.fusion.parameters import Evidence

MOST_PER_CLIP = 100  # of each class; a long stretch of one mistake counts as no more
MISLABELLED = 0.02  # truth that no evidence could show, as of a target inside a cloud
RIDGE = 1.0  # per squared standard deviation of the evidence


def examples(spec: str, folder: Path, protocol) -> list[tuple[Evidence, bool, bool]]:
    """Each candidate's evidence, whether SAM had looked, and whether it was on the target."""
    sequence, rows = load_sequence(str(folder)), []
    truths = sequence.groundtruth()
    with mock.patch.object(loop, "decide", wraps=loop.decide) as decide:
        answers = follow(create(spec), read_frames(sequence), [truths], protocol)
        for truth, _ in zip(truths, answers, strict=True):
            candidates = decide.call_args[0][0][0].candidates if decide.called else []
            for box, evidence, looked, _ in candidates:
                found = Rectangle(*box.ellipse_bounds())
                is_on = not truth.is_empty() and calculate_overlap(found, truth) > ON_TARGET
                rows.append((evidence, looked, is_on))
    return rows


def fit(evidence: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    def loss(slopes: np.ndarray) -> float:
        right = expit(np.where(labels, 1, -1) * (evidence @ slopes))
        return -weights @ np.log(right + MISLABELLED) + RIDGE * evidence.var(axis=0) @ slopes**2 / 2

    return minimize(loss, np.zeros(evidence.shape[1])).x


@click.command(help=__doc__)
@click.argument("dataset", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--tracker", default="fusion", help="With fusion-mask, `sam_weights` are fitted.")
def main(dataset: Path, tracker: str) -> None:
    tuning, rows = halves(dataset)[0], []
    for protocol in (BOXES, RETURNS):
        workspace = dataset / protocol.workspace
        for name in tqdm([name for name in sequence_names(workspace) if video_of(name) in tuning]):
            found = examples(tracker, workspace / "sequences" / name, protocol)
            found = [row for row in found if row[1]] or found
            counts = np.bincount([is_on for *_, is_on in found], minlength=2)
            rows += [(e, on, min(1, MOST_PER_CLIP / counts[int(on)])) for e, _, on in found]
    print(Evidence(*fit(*map(np.array, zip(*rows, strict=True))).round(2).tolist()))


if __name__ == "__main__":
    main()
