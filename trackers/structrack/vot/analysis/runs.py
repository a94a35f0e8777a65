"""A tracker's stored runs on a sequence, each beside its ground truth."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from vot.experiment.multirun import UnsupervisedExperiment
from vot.experiment.multistart import find_anchors
from vot.region import Mask, Polygon, Rectangle, Special
from vot.tracker.results import Trajectory

from structrack.regions import Region
from structrack_core.arrays import Array
from structrack_core.imaging.masks import MaskPatch

NO_CODE = -1


class Run(NamedTuple):
    """One object from one start. Its lists are in the order in which the tracker saw the frames."""

    target: str
    indices: range  # of its frames in the sequence; it counts down in a backward run
    trajectory: Any
    truth: list[Any]  # the toolkit's regions
    repetition: int = 0
    repetitions: int = 1

    @property
    def codes(self) -> Array:
        """The toolkit's marks for a start, a failure or a skipped frame; else NO_CODE."""
        regions = self.trajectory.regions()
        return np.array([item.code if isinstance(item, Special) else NO_CODE for item in regions])

    @property
    def answers(self) -> list[Any]:
        """The toolkit's regions, with the given one at each start."""
        regions: list[Any] = self.trajectory.regions()
        for index in np.flatnonzero(self.codes == Trajectory.INITIALIZATION):
            regions[index] = self.truth[index]
        return regions

    def values(self, name: str) -> Array:
        """A number stored with each frame, such as `time`; NaN where there is none."""
        stored = (self.trajectory.properties(index).get(name) for index in range(len(self.indices)))
        return np.array([value if isinstance(value, float) else np.nan for value in stored])


def is_one_pass(experiment: Any) -> bool:
    return isinstance(experiment, UnsupervisedExperiment)


def targets_of(sequence: Any) -> list[str]:
    """Objects whose names begin with an underscore are regions to ignore."""
    return sorted(name for name in sequence.objects() if not name.startswith("_"))


def read_runs(experiment: Any, tracker: Any, sequence: Any) -> Iterator[Run]:
    if hasattr(experiment, "gather"):
        for name in targets_of(sequence):
            truth = sequence.object(name)[: len(sequence)]
            stored = experiment.gather(tracker, sequence, objects=[name])
            for repetition, trajectory in enumerate(stored):
                yield Run(name, range(len(sequence)), trajectory, truth, repetition, len(stored))
        return
    (name,), (forward, backward) = targets_of(sequence), find_anchors(sequence, experiment.anchor)
    results, truth = experiment.results(tracker, sequence), sequence.groundtruth()
    for anchor in sorted(forward + backward):
        indices = range(anchor, len(sequence)) if anchor in forward else range(anchor, -1, -1)
        trajectory = Trajectory.read(results, f"{sequence.name}_{anchor:08d}")
        yield Run(name, indices, trajectory, [truth[index] for index in indices])


def as_region(region: Any) -> Region | None:
    """One of the toolkit's regions as ours; None for a code or an empty one."""
    if region.is_empty():
        return None
    if isinstance(region, Mask):
        return Region.from_mask(MaskPatch(region.mask, *region.offset).trimmed())
    if isinstance(region, Polygon):
        return Region.from_points(region.points())
    if isinstance(region, Rectangle):
        return Region.from_box((region.x, region.y, region.width, region.height))
    return Region.from_box((region.x - 1, region.y - 1, 2, 2))  # a point, to be drawn
