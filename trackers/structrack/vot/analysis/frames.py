"""What the toolkit does not report, from its frame-by-frame overlaps and times."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from vot.experiment.multirun import SupervisedExperiment, UnsupervisedExperiment
from vot.experiment.multistart import find_anchors
from vot.region import Rectangle, Special, calculate_overlaps
from vot.tracker.results import Trajectory

from structrack.vot.analysis.bootstrap import Statistic, mean, ratio, total
from structrack_core.arrays import Array

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)  # OTB's
PIXEL_THRESHOLDS = np.arange(51)
PRECISION_PIXELS = 20
BURN_IN = 10  # frames after a supervised start that VOT leaves out of accuracy

# One row for each frame of each run.
FRAME = np.dtype(
    [
        ("index", int),  # in the sequence
        ("scored", bool),
        ("overlap", float),
        ("centre_error", float),  # pixels
        ("failures", float),  # 1 / repetitions where the tracker failed
        ("seconds", float),  # 0 where the tracker was not asked to update
    ]
)


def read_frames(experiment: Any, tracker: Any, sequence: Any) -> Array:
    runs = list(_runs(experiment, tracker, sequence))
    frames = np.concatenate([_frames(experiment, sequence, *run) for run in runs])
    frames["failures"] /= len(runs)
    return frames


def _runs(experiment: Any, tracker: Any, sequence: Any) -> Iterator[tuple[Any, range, list[Any]]]:
    """Each stored trajectory, the indices of its frames, and their ground truth."""
    if hasattr(experiment, "gather"):
        for name in sequence.objects():
            for trajectory in experiment.gather(tracker, sequence, objects=[name]):
                yield trajectory, range(len(sequence)), sequence.object(name)[: len(sequence)]
        return
    forward, backward = find_anchors(sequence, experiment.anchor)
    for anchor in forward + backward:
        indices = range(anchor, len(sequence)) if anchor in forward else range(anchor, -1, -1)
        results = experiment.results(tracker, sequence)
        trajectory = Trajectory.read(results, f"{sequence.name}_{anchor:08d}")
        yield trajectory, indices, [sequence.groundtruth(index) for index in indices]


def _frames(
    experiment: Any, sequence: Any, trajectory: Any, indices: range, truth: list[Any]
) -> Array:
    regions = trajectory.regions()
    codes = np.array([region.code if isinstance(region, Special) else -1 for region in regions])
    starts = codes == Trajectory.INITIALIZATION
    frames = np.zeros(len(regions), FRAME)
    frames["index"] = indices
    frames["failures"] = codes == Trajectory.FAILURE
    frames["seconds"] = [trajectory.properties(i).get("time", 0) for i in range(len(regions))]
    frames["seconds"][starts] = 0
    frames["scored"] = [not region.is_empty() for region in truth]
    if isinstance(experiment, SupervisedExperiment):
        frames["scored"] &= (codes < 0) & (np.convolve(starts, np.ones(BURN_IN))[: len(codes)] == 0)
    else:
        for index in np.flatnonzero(starts):  # OTB counts the frame on which an object is given
            regions[index] = truth[index]
    frames["overlap"] = calculate_overlaps(regions, truth, sequence.size)
    frames["centre_error"] = centre_errors(regions, truth)
    return frames


def centre_errors(regions: list[Any], truth: list[Any]) -> Array:
    return np.asarray(np.linalg.norm(_centres(regions) - _centres(truth), axis=1))


def _centres(regions: list[Any]) -> Array:
    """Nx2 centres of the upright bounds; NaN where there is no region."""
    centres = np.full((len(regions), 2), np.nan)
    for centre, region in zip(centres, regions, strict=True):
        if region.is_empty():
            continue
        is_box = isinstance(region, Rectangle)  # whose `bounds` are rounded
        centre[:] = region.center() if is_box else np.reshape(region.bounds(), (2, 2)).mean(axis=0)
    return centres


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


SUCCESS = FrameMeasure("Success AUC", lambda s: mean([c.mean() for c in success_curves(s)]))
PRECISION = FrameMeasure(
    f"Precision at {PRECISION_PIXELS} px",
    lambda s: mean([curve[PRECISION_PIXELS] for curve in precision_curves(s)]),
)
OVERLAP = FrameMeasure("Mean overlap", lambda s: mean([f["overlap"].mean() for f in _scored(s)]))
FAILURES = FrameMeasure("Failures", lambda s: total([frames["failures"].sum() for frames in s]))
SPEED = FrameMeasure(
    "Frames/s", lambda s: ratio([((f["seconds"] > 0).sum(), f["seconds"].sum()) for f in s])
)


def is_one_pass(experiment: Any) -> bool:
    return isinstance(experiment, UnsupervisedExperiment)


def attribute_measures(experiment: Any) -> list[FrameMeasure]:
    if isinstance(experiment, SupervisedExperiment):
        return [OVERLAP, FAILURES]
    return [SUCCESS, PRECISION] if is_one_pass(experiment) else [OVERLAP]
