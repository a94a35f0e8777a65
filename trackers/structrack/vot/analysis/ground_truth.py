"""Which sequences and frames have ground truth to score against.

To the toolkit a row of NaN (absent), a row `0` and a missing row (not annotated) are one thing,
and a row `1` (not annotated either) is an absent target. Its scores count them all in some way.
"""

from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from vot.analysis import longterm
from vot.region import Special

from structrack.vot.analysis.runs import is_one_pass, targets_of
from structrack_core.arrays import Array

# These take a frame without a region for one without the target.
NEED_EVERY_FRAME = (longterm.PrecisionRecall, longterm.PrecisionRecallCurve, longterm.FScoreCurve)
MOST_RANGES = 5


def why_unscored(experiment: Any, sequence: Any) -> str | None:
    """Why any score of this sequence in this experiment would be made up."""
    for name in (names := targets_of(sequence)):
        if sum(not isinstance(region, Special) for region in sequence.object(name)) < 2:
            return "no ground truth" + f" for the object {name}" * (len(names) > 1)
    skips_frames = is_one_pass(experiment) and not any(
        isinstance(analysis, NEED_EVERY_FRAME) for analysis in experiment.analyses
    )
    is_official = sequence.metadata("uid")  # downloaded: scored as its challenge scores it
    if not (skips_frames or is_official) and (frames := unannotated(sequence)):
        return f"no ground truth in {as_ranges(frames)}, which these scores cannot leave out"
    return None


def unannotated(sequence: Any) -> list[int]:
    """The numbers, from 1, of the frames in which an object that has started is not annotated."""
    frames = set()
    for name in targets_of(sequence):
        gaps = is_unannotated(sequence, name)
        frames |= set((np.flatnonzero(gaps & (np.cumsum(~gaps) > 0)) + 1).tolist())
    return sorted(frames)


def is_unannotated(sequence: Any, name: str) -> Array:
    """A flag for each frame of this object. Only its file tells such a frame from an absence."""
    file = _annotation_file(sequence, name)
    rows = file.read_bytes().lower().splitlines() if file else []
    return np.array(
        [
            bool(file) and isinstance(region, Special) and b"nan" not in b"".join(rows[i : i + 1])
            for i, region in enumerate(sequence.object(name)[: len(sequence)])
        ]
    )


def _annotation_file(sequence: Any, name: str) -> Path | None:
    """None for a sequence in another layout than VOT's."""
    root = sequence.metadata("root")
    files = (f"groundtruth_{name}.txt", sequence.metadata("groundtruth", "groundtruth.txt"))
    return next((Path(root, file) for file in files if root and Path(root, file).is_file()), None)


def as_ranges(frames: list[int]) -> str:
    """Such as `frames 2-5, 9`."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(frames), lambda p: p[1] - p[0])]
    ranges = [f"{run[0]}-{run[-1]}" if run[1:] else f"{run[0]}" for run in runs[:MOST_RANGES]]
    more = sum(map(len, runs[MOST_RANGES:]))
    return f"frame{'s' * (len(frames) > 1)} {', '.join(ranges)}" + f" and {more} more" * bool(more)
