"""One unit of an evaluation: the toolkit runs one tracker on one sequence in one experiment."""

import functools
import threading
from pathlib import Path
from typing import Any, Literal, NamedTuple

from vot.tracker import TrackerException

import structrack
from structrack.vot.evaluation.origins import (
    Origin,
    SequenceState,
    TrackerState,
    origin_of,
    sequence_state,
)
from structrack.vot.evaluation.results import StoredResults
from structrack.vot.workspace.toolkit import load_workspace


class Job(NamedTuple):
    """Plain data, so that it can travel to another process or machine."""

    workspace: Path
    evaluation: str  # a cluster's workers outlive one evaluation and must then reload the workspace
    version: str
    tracker: str
    state: TrackerState
    experiment: str
    sequence: str
    force: bool


class Outcome(NamedTuple):
    job: Job
    status: Literal["ran", "kept", "failed"]
    detail: str | None = None  # why it failed, or why earlier results were replaced


_loading = threading.Lock()  # a cluster's worker may run jobs in threads


@functools.lru_cache(maxsize=1)
def _workspace(directory: Path, evaluation: str) -> Any:
    return load_workspace(directory)


@functools.lru_cache(maxsize=16)
def _sequence_state(directory: Path, sequence: Any) -> SequenceState:
    """Once for all trackers. Each evaluation has sequence objects of its own."""
    return sequence_state(directory, sequence)


def run_job(job: Job) -> Outcome:
    """Never raises: one broken sequence or tracker should not cost the others their night."""
    try:
        if job.version != structrack.__version__:
            raise RuntimeError(f"a worker has structrack {structrack.__version__}")
        with _loading:
            workspace = _workspace(job.workspace, job.evaluation)
            tracker, experiment = workspace.registry[job.tracker], workspace.stack[job.experiment]
            source = workspace.dataset[job.sequence]
            sequences = experiment.transform(source)
        origin = origin_of(job.state, experiment, source, _sequence_state(job.workspace, source))
        outcomes = [_complete(job, origin, tracker, experiment, sequence) for sequence in sequences]
        return max(outcomes, key=lambda outcome: outcome.status == "ran")
    except TrackerException as error:
        if "At least one object required" in str(error):  # TraX, to a tracker of several objects
            return Outcome(job, "failed", "the toolkit needs an object in the first frame")
        output = error.log or ""
        with experiment.log(tracker.identifier) as log:
            log.write(output)
        # A tracker that dies before the handshake can say why only in its last line.
        said = [] if "@@TRAX:hello" in output else output.strip().splitlines()[-2:-1]
        return Outcome(job, "failed", f"{': '.join([str(error), *said])} (output in {log.name})")
    except Exception as error:
        return Outcome(job, "failed", f"{type(error).__name__}: {error}")


def _complete(job: Job, origin: Origin, tracker: Any, experiment: Any, sequence: Any) -> Outcome:
    stored = StoredResults(job.workspace, tracker, experiment, sequence)
    with stored.lock():
        forced = "--force" if job.force and stored.checksums() else None
        reason = forced or stored.fault(origin)
        if reason and stored.folder.exists():
            stored.set_aside()
        runs = not stored.is_complete()
        if runs:
            stored.record(origin, finished=False)
            experiment.execute(tracker, sequence)
            if not stored.is_complete():
                raise RuntimeError("the toolkit left the results incomplete")
        if runs or not stored.is_recorded():
            stored.record(origin, finished=True)
    return Outcome(job, "ran" if runs else "kept", reason)
