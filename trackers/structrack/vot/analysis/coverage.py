"""Which trackers an experiment's table compares, on which sequences, and what it leaves out."""

from typing import Any, NamedTuple

from structrack.vot.analysis.ground_truth import as_ranges, unannotated, why_unscored
from structrack.vot.evaluation.results import Faults, with_reasons


class Coverage(NamedTuple):
    trackers: tuple[str, ...]
    sequences: tuple[str, ...]
    is_scored: bool  # False if no sequence has ground truth, which leaves only speed


def coverage_of(
    experiment: Any, dataset: Any, faults: Faults, are_named: bool
) -> tuple[Coverage, list[str]]:
    """With a note on all that is left out.

    Trackers that the user named are compared on their common part. Otherwise a short trial of one
    would shrink the table for all, so it holds those that ran on as much as the one that ran most.
    """
    names = dataset.keys()
    unscored = {s.name: why for s in dataset if (why := why_unscored(experiment, s))}
    usable = {tracker: set(names) - lacking.keys() for tracker, lacking in faults.items()}
    is_scored = any(sequences - unscored.keys() for sequences in usable.values())
    if is_scored:
        usable = {tracker: sequences - unscored.keys() for tracker, sequences in usable.items()}
    widest = max(usable.values(), key=len)
    trackers = [t for t, have in usable.items() if have and (are_named or have == widest)]
    common = [name for name in names if trackers and all(name in usable[t] for t in trackers)]

    notes = []
    if common and len(common) < len(names):
        notes.append(f"Compared on {len(common)} of {len(names)} sequences.")
    if unscored:
        notes.append(f"Not scored: {with_reasons(unscored, most=None)}.")
    for tracker, lacking in faults.items():
        if lacking := {s: why for s, why in lacking.items() if not (is_scored and s in unscored)}:
            verdict = "" if tracker in trackers else " is left out: it"
            advice = " Name the trackers to compare them on their common part."
            notes.append(
                f"{tracker}{verdict} lacks up-to-date results for {with_reasons(lacking)}."
                + advice * bool(verdict and usable[tracker])
            )
    if trackers and not common:
        notes.append("The trackers have no sequence in common.")
    gaps = {
        s: as_ranges(frames) for s in common if is_scored and (frames := unannotated(dataset[s]))
    }
    if gaps:
        notes.append(f"Frames without ground truth: {with_reasons(gaps, most=None)}.")
    return Coverage(tuple(trackers), tuple(common), is_scored), notes
