"""What happened over time in a sequence: overlap, confidence, failures and absences."""

from typing import Any, NamedTuple

import numpy as np
from vot.tracker.results import Trajectory

from structrack.vot.analysis.frames import stretches
from structrack.vot.analysis.ground_truth import is_unannotated
from structrack.vot.analysis.runs import NO_CODE, Run, targets_of
from structrack_core.arrays import Array

Spans = list[list[int]]  # first and last frame, from 1, in the order of the run


class Timeline(NamedTuple):
    """One tracker's."""

    overlap: Array
    confidence: Array
    failures: Spans
    reported_absent: Spans
    starts: list[int]


class Chart(NamedTuple):
    """All trackers on one object from one start."""

    title: str  # empty if the sequence has no other
    frames: range  # from 1
    absent: Spans
    unannotated: Spans
    timelines: list[Timeline]


def chart_of(sequence: Any, runs: list[Run], frames: list[Array], is_anchored: bool) -> Chart:
    """From a run of each tracker, and its `frames_of`."""
    target, indices, _, truth, *_ = runs[0]
    numbers = np.array(indices) + 1
    title = f"Object {target}" * (len(targets_of(sequence)) > 1)
    if is_anchored:
        title = f"{'Forward' if indices.step > 0 else 'Backward'} from frame {numbers[0]}"
    unannotated = is_unannotated(sequence, target)[indices]
    absent = np.array([region.is_empty() for region in truth]) & ~unannotated
    return Chart(
        title,
        range(indices.start + 1, indices.stop + 1, indices.step),
        numbers[stretches(absent)].tolist(),
        numbers[stretches(unannotated)].tolist(),
        [_timeline(*pair, numbers) for pair in zip(runs, frames, strict=True)],
    )


def _timeline(run: Run, frames: Array, numbers: Array) -> Timeline:
    codes, firsts = run.codes, np.flatnonzero(frames["lost"])
    is_empty = np.array([region.is_empty() for region in run.trajectory.regions()])
    return Timeline(
        frames["overlap"],
        run.values("confidence"),
        numbers[np.column_stack((firsts, firsts + frames["lost"][firsts] - 1))].tolist(),
        numbers[stretches(is_empty & (codes == NO_CODE))].tolist(),
        numbers[1:][codes[1:] == Trajectory.INITIALIZATION].tolist(),
    )


def confidence_range(confidence: Array) -> tuple[float, float]:
    """From 0 to 1, or wider for a tracker that has a scale of its own."""
    known = confidence[np.isfinite(confidence)]
    return float(known.min(initial=0)), float(known.max(initial=1))
