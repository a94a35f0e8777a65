"""The toolkit's evaluation, spread over processes."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, as_completed
from pathlib import Path
from typing import Any, NamedTuple

import structrack
from structrack.vot.evaluation.jobs import Job, Outcome, run_job
from structrack.vot.evaluation.results import settings_of
from structrack.vot.workspace.config import Config
from structrack.vot.workspace.entries import Entry, entry_of, sweep
from structrack.vot.workspace.registry import register, registered
from structrack.vot.workspace.stacks import read_stack
from structrack.vot.workspace.toolkit import find_trackers, load_workspace


class Plan(NamedTuple):
    parallel: list[Job]
    alone: list[Job]  # realtime runs, whose results depend on having the machine to themselves


def register_variants(
    directory: Path, references: list[str], values: Mapping[str, Sequence[str]]
) -> list[str]:
    """Register each tracker for every combination of option values. Returns the identifiers."""
    entries: dict[str, Entry] = {}
    for tracker in find_trackers(load_workspace(directory), references):
        base = entry_of(tracker)
        if base is None:
            raise ValueError(f"{tracker.reference} is not a structrack tracker, so has no options")
        entries |= sweep(tracker.identifier, base, values)
    config = Config.read(directory)
    known = registered(config)
    for name, entry in entries.items():
        if known.get(name, entry) != entry:
            raise ValueError(f"{name} is already registered with other settings; rename that entry")
    register(config, entries)
    return list(entries)


def plan_evaluation(
    directory: Path,
    references: list[str],
    experiments: Sequence[str] = (),
    sequences: Sequence[str] = (),
    force: bool = False,
) -> Plan:
    """A job for each tracker, experiment and sequence; all experiments and sequences by default."""
    workspace = load_workspace(directory)
    found = find_trackers(workspace, references)
    trackers = {tracker.reference: settings_of(tracker) for tracker in found}
    if read_stack(Config.read(directory)).short_term:
        for tracker, settings in trackers.items():
            if settings.get("long_term"):
                raise ValueError(
                    f"{tracker} reports absence, which this stack counts as a failure; "
                    "remove long_term=True from its entry in trackers.ini"
                )
    chosen = _chosen("sequence", sequences, {item.name: item for item in workspace.dataset})
    # Longest first, so that no core waits at the end for one long job.
    chosen.sort(key=lambda name: -_length(workspace.dataset[name]))
    root, evaluation, version = Path(workspace.directory), uuid.uuid4().hex, structrack.__version__
    plan = Plan([], [])
    for experiment in _chosen("experiment", experiments, workspace.stack.experiments):
        jobs = plan.parallel if workspace.stack[experiment].realtime is None else plan.alone
        jobs += [
            Job(root, evaluation, version, tracker, settings, experiment, sequence, force)
            for sequence in chosen
            for tracker, settings in trackers.items()
        ]
    return plan


def _chosen(kind: str, wanted: Sequence[str], known: Mapping[str, Any]) -> list[str]:
    for name in wanted:
        if name not in known:
            raise ValueError(f"no {kind} {name!r} in this workspace; it has: {', '.join(known)}")
    return list(dict.fromkeys(wanted or known))


def _length(sequence: Any) -> int:
    try:
        return len(sequence)
    except Exception as error:  # the toolkit's loaders raise anything
        raise ValueError(f"the toolkit cannot read sequence {sequence.name}: {error}") from error


def run_plan(plan: Plan, executor: Executor) -> Iterator[Outcome]:
    """Outcomes in the order in which jobs finish."""
    for future in as_completed([executor.submit(run_job, job) for job in plan.parallel]):
        yield future.result()
    for job in plan.alone:
        yield executor.submit(run_job, job).result()
