"""What the toolkit does not report, from its frame-by-frame overlaps and times."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from vot.experiment.multirun import SupervisedExperiment
from vot.region import Rectangle, calculate_overlaps
from vot.region.shapes import Shape
from vot.tracker.results import Trajectory

from structrack.vot.analysis.bootstrap import Statistic, ratio, total
from structrack.vot.analysis.runs import NO_CODE, Run, is_one_pass
from structrack_core.arrays import Array

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)  # OTB's
PIXEL_THRESHOLDS = np.arange(51)
PRECISION_PIXELS = 20
BURN_IN = 10  # frames after a supervised start that VOT leaves out of accuracy
LOST_OVERLAP, LOST_FRAMES = 0.1, 10  # VOT2020's failure: at most this overlap, for this long

# One row for each frame of each run.
FRAME = np.dtype(
    [
        ("index", np.int32),  # in the sequence
        ("scored", bool),
        ("overlap", float),  # NaN if the target is not in sight, or a supervised run not under way
        ("centre_error", float),  # pixels
        ("lost", np.int32),  # in the first frame of a loss, its number of frames; else 0
        ("failures", float),  # 1 / repetitions in that frame
        ("seconds", float),  # 0 where the tracker was not asked to update
    ]
)


def frames_of(experiment: Any, sequence: Any, run: Run) -> Array:
    regions, codes = run.answers, run.codes  # OTB counts the frame on which an object is given
    starts, failures = codes == Trajectory.INITIALIZATION, codes == Trajectory.FAILURE
    frames = np.zeros(len(regions), FRAME)
    frames["index"] = run.indices
    frames["seconds"] = np.where(starts, 0, np.nan_to_num(run.values("time")))
    frames["overlap"] = calculate_overlaps(regions, run.truth, sequence.size)
    frames["centre_error"] = centre_errors(regions, run.truth)
    frames["scored"] = [_has_area(region) for region in run.truth]
    frames["overlap"][~frames["scored"]] = np.nan
    if isinstance(experiment, SupervisedExperiment):
        is_settled = np.convolve(starts, np.ones(BURN_IN))[: len(codes)] == 0
        frames["scored"] &= (codes == NO_CODE) & is_settled
        frames["overlap"][codes == Trajectory.UNKNOWN] = np.nan
        frames["lost"] = failures
    else:
        frames["lost"] = losses(frames["overlap"])
    frames["failures"] = (frames["lost"] > 0) / run.repetitions
    return frames


def stretches(flags: Array) -> Array:
    """Nx2: the first and last index of each stretch of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2) - (0, 1)


def losses(overlaps: Array) -> Array:
    """The length of each loss, at its first frame. Frames of NaN neither end one nor count."""
    shown = np.flatnonzero(np.isfinite(overlaps))
    lengths = np.zeros(len(overlaps), int)
    for first, last in stretches(overlaps[shown] <= LOST_OVERLAP):
        if last - first + 1 >= LOST_FRAMES or last == len(shown) - 1:
            lengths[shown[first]] = shown[last] - shown[first] + 1
    return lengths


def centre_errors(regions: list[Any], truth: list[Any]) -> Array:
    return np.asarray(np.linalg.norm(_centres(regions) - _centres(truth), axis=1))


def _centres(regions: list[Any]) -> Array:
    """Nx2 centres of the upright bounds; NaN where there is no region."""
    return np.array([_centre(item) if _has_area(item) else (np.nan, np.nan) for item in regions])


def _has_area(region: Any) -> bool:
    """A point has none, and the toolkit would give any two an overlap of 1."""
    return isinstance(region, Shape) and not region.is_empty()


def _centre(region: Any) -> Any:
    if isinstance(region, Rectangle):  # whose `bounds` are rounded
        return region.center()
    left, top, right, bottom = region.bounds()
    return (left + right) / 2, (top + bottom) / 2


def _scored(sequences: list[Array]) -> list[Array]:
    return [frames[frames["scored"]] for frames in sequences if frames["scored"].any()]


def success_curves(sequences: list[Array]) -> list[Array]:
    """For each sequence, the share of frames above each overlap threshold."""
    return [(f["overlap"][:, None] > OVERLAP_THRESHOLDS).mean(axis=0) for f in _scored(sequences)]


def precision_curves(sequences: list[Array]) -> list[Array]:
    """For each sequence, the share of frames whose centre is within each distance."""
    errors = [frames["centre_error"] for frames in _scored(sequences)]
    return [(error[:, None] <= PIXEL_THRESHOLDS).mean(axis=0) for error in errors]


class FrameMeasure(NamedTuple):
    name: str
    of: Callable[[list[Array]], Statistic]  # takes each sequence's frames


def _mean_of(score: Callable[[Array], float]) -> Callable[[list[Array]], Statistic]:
    """A sequence without scored frames keeps its place, so that trackers stay paired."""
    return lambda sequences: ratio(
        [(score(f[f["scored"]]), 1) if f["scored"].any() else (0, 0) for f in sequences]
    )


SUCCESS = FrameMeasure("Success AUC", _mean_of(lambda f: success_curves([f])[0].mean()))
PRECISION = FrameMeasure(
    f"Precision at {PRECISION_PIXELS} px",
    _mean_of(lambda f: (f["centre_error"] <= PRECISION_PIXELS).mean()),
)
OVERLAP = FrameMeasure("Mean overlap", _mean_of(lambda f: f["overlap"].mean()))
FAILURES = FrameMeasure("Failures", lambda s: total([frames["failures"].sum() for frames in s]))
SPEED = FrameMeasure(
    "Frames/s", lambda s: ratio([((f["seconds"] > 0).sum(), f["seconds"].sum()) for f in s])
)


def attribute_measures(experiment: Any) -> list[FrameMeasure]:
    if isinstance(experiment, SupervisedExperiment):
        return [OVERLAP, FAILURES]
    return [SUCCESS, PRECISION] if is_one_pass(experiment) else [OVERLAP]
