"""The toolkit's evaluation, spread over processes."""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, as_completed
from pathlib import Path
from typing import Any, NamedTuple

from vot.region import Special

import structrack
from structrack.vot.evaluation.jobs import Job, Outcome, run_job
from structrack.vot.evaluation.origins import runnable_state
from structrack.vot.workspace.config import Config
from structrack.vot.workspace.entries import Entry, entry_of, sweep
from structrack.vot.workspace.files import changing
from structrack.vot.workspace.registry import register, registered
from structrack.vot.workspace.stacks import StackFile, read_stack
from structrack.vot.workspace.toolkit import chosen, find_trackers, load_workspace
from structrack.vot.workspace.versions import EXTRA, needs


class Plan(NamedTuple):
    parallel: list[Job]
    alone: list[Job]  # realtime runs, whose results depend on having the machine to themselves


def register_variants(
    directory: Path,
    references: list[str],
    values: Mapping[str, Sequence[str]],
    note: Callable[[str], None],
) -> list[str]:
    """Register each tracker for every combination of option values. Returns the identifiers."""
    entries: dict[str, Entry] = {}
    for tracker in find_trackers(load_workspace(directory), references):
        runnable_state(tracker)  # names an entry that is at fault itself
        base = entry_of(tracker)
        if base is None:
            raise ValueError(f"{tracker.reference} is not a structrack tracker, so has no options")
        entries |= sweep(tracker.identifier, base, values)
    config = Config.read(directory)
    with changing(config.root, note):
        known = registered(config)
        for name, entry in entries.items():
            if known.get(name, entry) != entry:
                raise ValueError(f"{name} is already registered with other settings; rename it")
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
    trackers = {tracker.reference: runnable_state(tracker) for tracker in found}
    stack = read_stack(Config.read(directory))
    experiments = chosen("experiment", experiments, stack.experiments)
    to_run = StackFile(stack.only(experiments))
    if obstacle := to_run.obstacle:
        raise ValueError(f"this workspace's stack {obstacle}")
    if stack.short_term:
        for tracker, state in trackers.items():
            if state.settings.get("long_term"):
                raise ValueError(
                    f"{tracker} reports absence, which this stack counts as a failure; "
                    "remove long_term=True from its entry in trackers.ini"
                )
    names = chosen("sequence", sequences, workspace.dataset.keys())
    is_one_pass = to_run.has("unsupervised")
    # Longest first, so that no core waits at the end for one long job.
    names.sort(key=lambda name: -_checked_length(workspace.dataset[name], is_one_pass))
    root, evaluation, version = Path(workspace.directory), uuid.uuid4().hex, structrack.__version__
    plan = Plan([], [])
    for experiment in experiments:
        jobs = plan.parallel if workspace.stack[experiment].realtime is None else plan.alone
        jobs += [
            Job(root, evaluation, version, tracker, state, experiment, sequence, force)
            for sequence in names
            for tracker, state in trackers.items()
        ]
    return plan


def _checked_length(sequence: Any, is_one_pass: bool) -> int:
    try:
        length = len(sequence)
    except Exception as error:  # the toolkit's loaders raise anything
        raise ValueError(f"the toolkit cannot read sequence {sequence.name}: {error}") from error
    starts = [sequence.object(name, 0) for name in sequence.objects() if not name.startswith("_")]
    if is_one_pass and EXTRA != "vots" and any(isinstance(row, Special) for row in starts):
        raise ValueError(f"{sequence.name} has an object that starts late, which {needs('vots')}")
    return length


def run_plan(plan: Plan, executor: Executor) -> Iterator[Outcome]:
    """Outcomes in the order in which jobs finish."""
    for future in as_completed([executor.submit(run_job, job) for job in plan.parallel]):
        yield future.result()
    for job in plan.alone:
        yield executor.submit(run_job, job).result()
