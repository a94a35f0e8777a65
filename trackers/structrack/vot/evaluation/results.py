"""Whether stored results can be trusted.

The toolkit takes any file of the right name for a finished run. So each tracker, experiment and
sequence gets a record, under .structrack/, of the settings behind its files and their checksums.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from filelock import FileLock
from vot.region.io import read_trajectory_binary

from structrack.presets import PRESETS, resolve_options
from structrack.vot.workspace.entries import entry_of
from structrack.vot.workspace.files import new_dated_path, replace_text

RECORDS, RECORD_FORMAT = Path(".structrack", "records"), 1
Settings = dict[str, Any]


def settings_of(tracker: Any) -> Settings:
    """Everything known to shape a tracker's results. Call it before the tracker has been run."""
    entry = entry_of(tracker)
    described = tracker.describe()
    if entry is None:
        settings = {key: value for key, value in described.items() if key != "label"}
    else:
        settings = resolve_options(entry.tracker, entry.options).model_dump(mode="json") | {
            "tracker": entry.tracker,
            "version": PRESETS[entry.tracker].revised,
            "long_term": entry.long_term,
            "channel": entry.channel,
            "env": described["env"],
        }
    return dict(json.loads(json.dumps(settings)))


def results_folder(root: Path, tracker: Any) -> Path:
    base = root if tracker.storage is None else tracker.storage.base
    return Path(base, "results", tracker.reference)


class StoredResults:
    """The files of one tracker on one sequence in one experiment."""

    def __init__(self, root: Path, tracker: Any, experiment: Any, sequence: Any) -> None:
        self._tracker, self._experiment, self._sequence = tracker, experiment, sequence
        self._place = Path(tracker.reference, experiment.identifier, sequence.name)
        if len(self._place.parts) != 3 or ".." in self._place.parts:
            raise ValueError(f"{self._place} would lie outside the workspace's results")
        self.folder = results_folder(root, tracker) / experiment.identifier / sequence.name
        self._record = root / RECORDS / f"{self._place}.json"

    def lock(self) -> FileLock:
        """Keeps another evaluation, or a worker left over from one, away from these files."""
        self._record.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(self._record.with_suffix(".lock"))

    def is_complete(self) -> bool:
        """Only meaningful when there is no `damage`."""
        return bool(self._experiment.scan(self._tracker, self._sequence)[0])

    def damage(self) -> str | None:
        """Why the files are not what a finished run would have left."""
        files = self.checksums()
        record = self._relevant_record(files)
        recorded = record.get("files", {})
        if not record.get("finished", True) and files != recorded:
            return "a run was interrupted"
        for name, checksum in recorded.items():
            if files.get(name) != checksum:
                return f"{name} was changed or removed"
        for name in files.keys() - recorded.keys():  # written by a plain `vot evaluate`
            if not self._is_whole(self.folder / name):
                return f"{name} is half-written"
        return None

    def changes(self, settings: Settings) -> str | None:
        """How these settings differ from those behind the files."""
        files = self.checksums()
        old = self._relevant_record(files).get("settings", settings) if files else settings
        keys = sorted(key for key in old | settings if old.get(key) != settings.get(key))
        changes = [f"{key} was {old.get(key)}, is {settings.get(key)}" for key in keys]
        return "; ".join(changes) or None

    def checksums(self) -> dict[str, str]:
        files = sorted(path for path in self.folder.glob("[!.]*") if path.is_file())
        return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}

    def record(self, settings: Settings, finished: bool) -> None:
        record = {
            "format": RECORD_FORMAT,
            "settings": settings,
            "finished": finished,
            "files": self.checksums(),
        }
        replace_text(self._record, json.dumps(record, indent=1))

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
        return record if not record["finished"] or record["files"].items() & files.items() else {}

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


def require_results(workspace: Any, tracker: Any, experiment: Any) -> str | None:
    """Raise unless every sequence has whole results. Returns any change of settings since."""
    settings = settings_of(tracker)
    missing, changes = [], None
    for sequence in experiment.transform(workspace.dataset):
        stored = StoredResults(Path(workspace.directory), tracker, experiment, sequence)
        if stored.damage() or not stored.is_complete():
            missing.append(sequence.name)
        changes = changes or stored.changes(settings)
    if missing:
        shown = ", ".join(missing[:3]) + (f" and {len(missing) - 3} more" if missing[3:] else "")
        raise ValueError(
            f"{tracker.reference} has missing or damaged {experiment.identifier} results for "
            f"{shown}; `structrack evaluate` completes them"
        )
    return changes
