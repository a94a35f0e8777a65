"""Whether stored results can be trusted.

The toolkit takes any file of the right name for a finished run. So each tracker, experiment and
sequence gets a record, under .structrack/, of the origin of its files and their checksums.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

from filelock import FileLock
from natsort import natsorted
from vot.region.io import read_trajectory_binary

from structrack.vot.evaluation.origins import (
    Origin,
    TrackerState,
    checksum,
    origin_of,
    sequence_state,
    tracker_state,
)
from structrack.vot.workspace.entries import entry_of
from structrack.vot.workspace.files import PRIVATE, new_dated_path, replace_text
from structrack.vot.workspace.toolkit import find_trackers

RECORDS, RECORD_FORMAT = PRIVATE / "records", 1
NOT_RUN = "not run"
Faults = dict[str, dict[str, str]]  # tracker -> sequence -> why it has no usable results there


class StoredResults:
    """The files of one tracker on one sequence in one experiment."""

    def __init__(self, root: Path, tracker: Any, experiment: Any, sequence: Any) -> None:
        self._tracker, self._experiment, self._sequence = tracker, experiment, sequence
        self._place = Path(tracker.reference, experiment.identifier, sequence.name)
        if len(self._place.parts) != 3 or ".." in self._place.parts:
            raise ValueError(f"{self._place} would lie outside the workspace's results")
        base = root if tracker.storage is None else tracker.storage.base
        self.folder = Path(base, "results", self._place)
        self._record = root / RECORDS / f"{self._place}.json"

    def lock(self) -> FileLock:
        """Keeps another evaluation, or a worker left over from one, away from these files."""
        self._record.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(self._record.with_suffix(".lock"))

    def is_complete(self) -> bool:
        """Only meaningful when there is no `fault`."""
        return bool(self._experiment.scan(self._tracker, self._sequence)[0])

    def fault(self, origin: Origin) -> str | None:
        """Why the files, if there are any, are not what a run from this origin would leave."""
        files = self.checksums()
        record = self._relevant_record(files)
        stored = min(((self.folder / name).stat().st_mtime for name in files), default=0)
        changes = origin.changes_since(record, stored) if files else []
        return "; ".join(changes) or self._damage(files, record)

    def _damage(self, files: dict[str, str], record: dict[str, Any]) -> str | None:
        recorded = record.get("files", {})
        if not record.get("finished", True) and files != recorded:
            return "a run was interrupted"
        for name, digest in recorded.items():
            if files.get(name) != digest:
                return f"{name} was changed or removed"
        for name in sorted(files.keys() - recorded.keys() if "inputs" in record else files):
            if not self._is_whole(self.folder / name):
                return f"{name} is half-written, or of a sequence of another length"
        return None

    def checksums(self) -> dict[str, str]:
        files = sorted(path for path in self.folder.glob("[!.]*") if path.is_file())
        return {path.name: checksum(path) for path in files}

    def record(self, origin: Origin, finished: bool) -> None:
        record = {
            "format": RECORD_FORMAT,
            "settings": origin.tracker.settings,
            "experiment": origin.experiment,
            "inputs": {name: item.digest for name, item in origin.inputs.items()},
            "finished": finished,
            "files": self.checksums(),
        }
        replace_text(self._record, json.dumps(record, indent=1))

    def is_recorded(self) -> bool:
        """False for finished results of 0.2.0 or of a plain `vot evaluate`."""
        files = self.checksums()
        record = self._relevant_record(files)
        return "inputs" in record and record["files"] == files

    def set_aside(self) -> None:
        """Move the files out of the toolkit's sight, to replaced/ beside results/."""
        target = new_dated_path(self.folder.parents[3] / "replaced" / self._place)
        target.parent.mkdir(parents=True, exist_ok=True)
        self.folder.rename(target)

    def _relevant_record(self, files: dict[str, str]) -> dict[str, Any]:
        """Empty if there is none, or if all the files it describes have since been replaced."""
        try:
            record: dict[str, Any] = json.loads(self._record.read_bytes())
        except (FileNotFoundError, ValueError):
            return {}
        if record.get("format") != RECORD_FORMAT:
            raise ValueError(f"{self._record} is from a later version of structrack")
        if not record["finished"]:
            return record
        same = {name for name, _ in record["files"].items() & files.items()}
        # A plain `vot evaluate --force` may write the same regions again, but never the same times.
        written = self._record.stat().st_mtime
        are_newer = all((self.folder / name).stat().st_mtime > written for name in files)
        is_rerun = are_newer and not any(name.endswith("_time.value") for name in same)
        return record if same and not is_rerun else {}

    def _is_whole(self, path: Path) -> bool:
        if path.suffix not in (".bin", ".txt", ".value"):
            return True
        run = path.stem.rpartition("_")[0] if path.suffix == ".value" else path.stem
        index = run.rpartition("_")[2]
        if not index.isdigit():
            return True
        length = len(self._sequence)
        if anchor := getattr(self._experiment, "anchor", None):
            forward = self._sequence.values(min(int(index), length - 1)).get(anchor, 0) > 0
            length = length - int(index) if forward else int(index) + 1
        if path.suffix != ".value" and entry_of(self._tracker) and length > 1:
            companions = (path.with_name(f"{run}_{name}.value") for name in ("time", "confidence"))
            if not all(companion.exists() for companion in companions):
                return False
        if path.suffix != ".bin":
            return len(path.read_bytes().splitlines()) == length
        with path.open("rb") as file:
            try:
                return len(read_trajectory_binary(file)) == length
            except Exception:  # the toolkit's reader raises anything
                return False


def evaluated_trackers(
    workspace: Any, references: list[str], note: Callable[[str], None]
) -> dict[str, TrackerState]:
    """These trackers, or else all that have results."""
    states = {t.reference: tracker_state(t) for t in find_trackers(workspace, references)}
    results = Path(workspace.directory, "results")
    stored = [folder.name for folder in results.glob("*") if any(folder.glob("*/*/*"))]
    for name in () if references else natsorted(stored):
        if name not in workspace.registry:
            note(f"{name} is left out: trackers.ini has no entry for it.")
            continue
        try:
            states[name] = tracker_state(workspace.registry[name])
        except ValueError as error:
            note(f"{name} is left out: {error}")
    for name in stored:
        if name in states and states[name].obstacle:
            note(f"{name} has the results of an earlier version, as {states[name].obstacle}")
    return states


def survey(
    workspace: Any,
    states: Mapping[str, TrackerState],
    experiments: Sequence[str] = (),
    sequences: Sequence[str] = (),
) -> dict[str, Faults]:
    """For each experiment, where these trackers lack usable results; by default, anywhere."""
    root = Path(workspace.directory)
    faults: dict[str, Faults] = {
        experiment: {tracker: {} for tracker in states}
        for experiment in experiments or workspace.stack.experiments
    }
    for name in sequences or workspace.dataset.keys():
        source = workspace.dataset[name]  # outermost, as the toolkit keeps few sequences loaded
        state = cache(partial(sequence_state, root, source))  # reads the frames, so only if needed
        for experiment, tracker in product([workspace.stack[key] for key in faults], states):
            for sequence in experiment.transform(source):
                stored = StoredResults(root, workspace.registry[tracker], experiment, sequence)
                fault = NOT_RUN
                if any(stored.folder.glob("[!.]*")):
                    fault = _checked(
                        stored, origin_of(states[tracker], experiment, source, state())
                    )
                if fault:
                    faults[experiment.identifier][tracker][source.name] = fault
    return faults


def _checked(stored: StoredResults, origin: Origin) -> str:
    if fault := stored.fault(origin):
        return fault
    if not stored.is_complete():
        return "incomplete"
    if not stored.is_recorded():  # so that any change from now on is noticed
        with stored.lock():
            if not stored.is_recorded():
                stored.record(origin, finished=True)
    return ""


def require_results(
    workspace: Any, tracker: Any, experiments: Sequence[str] = (), sequences: Sequence[str] = ()
) -> None:
    """Raise unless the tracker's results there, by default all, are whole and up to date."""
    name, state = tracker.reference, tracker_state(tracker)
    advice = state.obstacle or "`structrack evaluate` makes them"
    for experiment, faults in survey(workspace, {name: state}, experiments, sequences).items():
        if faults[name]:
            raise ValueError(
                f"{name} lacks up-to-date {experiment} results for "
                f"{with_reasons(faults[name])}; {advice}"
            )


def with_reasons(reasons: Mapping[str, str], most: int | None = 3) -> str:
    """Such as `a, b, c and 4 more (not run); h (the frames changed)`."""
    groups = []
    for reason in dict.fromkeys(reasons.values()):
        names = [name for name in reasons if reasons[name] == reason]
        groups.append(f"{_some(names, most, ', ')} ({reason})")
    return _some(groups, most, "; ")


def _some(items: list[str], most: int | None, separator: str) -> str:
    more = len(items) - len(items[:most])
    return separator.join(items[:most]) + f" and {more} more" * bool(more)
