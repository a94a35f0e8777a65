"""One unit of an evaluation: the toolkit runs one tracker on one sequence in one experiment."""

import functools
import threading
from pathlib import Path
from typing import Any, Literal, NamedTuple

from vot.tracker import TrackerException

import structrack
from structrack.vot.evaluation.results import Settings, StoredResults
from structrack.vot.workspace.toolkit import load_workspace


class Job(NamedTuple):
    """Plain data, so that it can travel to another process or machine."""

    workspace: Path
    evaluation: str  # a cluster's workers outlive one evaluation and must then reload the workspace
    version: str
    tracker: str
    settings: Settings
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


def run_job(job: Job) -> Outcome:
    """Never raises: one broken sequence or tracker should not cost the others their night."""
    try:
        if job.version != structrack.__version__:
            raise RuntimeError(f"a worker has structrack {structrack.__version__}")
        with _loading:
            workspace = _workspace(job.workspace, job.evaluation)
            tracker, experiment = workspace.registry[job.tracker], workspace.stack[job.experiment]
            sequences = experiment.transform(workspace.dataset[job.sequence])
        outcomes = [_complete(job, tracker, experiment, sequence) for sequence in sequences]
        return max(outcomes, key=lambda outcome: outcome.status == "ran")
    except TrackerException as error:
        output = error.log or ""
        with experiment.log(tracker.identifier) as log:
            log.write(output)
        # A tracker that dies before the handshake can say why only in its last line.
        said = [] if "@@TRAX:hello" in output else output.strip().splitlines()[-2:-1]
        return Outcome(job, "failed", f"{': '.join([str(error), *said])} (output in {log.name})")
    except Exception as error:
        return Outcome(job, "failed", f"{type(error).__name__}: {error}")


def _complete(job: Job, tracker: Any, experiment: Any, sequence: Any) -> Outcome:
    stored = StoredResults(job.workspace, tracker, experiment, sequence)
    with stored.lock():
        forced = "--force" if job.force and stored.checksums() else None
        reason = forced or stored.changes(job.settings) or stored.damage()
        if reason and stored.folder.exists():
            stored.set_aside()
        runs = not stored.is_complete()
        if runs:
            stored.record(job.settings, finished=False)
            experiment.execute(tracker, sequence)
            if not stored.is_complete():
                raise RuntimeError("the toolkit left the results incomplete")
        stored.record(job.settings, finished=True)
    return Outcome(job, "ran" if runs else "kept", reason)
