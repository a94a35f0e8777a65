"""All that shapes a result: the tracker, its options, the experiment, frames and ground truth."""

import hashlib
import json
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from structrack.presets import PRESETS, Preset, resolve_options
from structrack.vot.evaluation.tracker_code import Code, tracker_code
from structrack.vot.workspace.entries import Entry, entry_of
from structrack.vot.workspace.files import PRIVATE, replace_text

FIRST_REVISION = Preset._field_defaults["revised"]
CLOCK_STEP = 2  # seconds; the coarsest of any file system's time stamps
NOT_IN_A_RUN = ["analyses", "repetitions", "early_stop"]  # these score runs, or add more of them
Settings = dict[str, Any]


class Input(NamedTuple):
    digest: str
    modified: float = 0  # the latest time stamp of the files behind it


class TrackerState(NamedTuple):
    settings: Settings
    files: dict[str, Input]  # its code, or the model that an option names
    obstacle: str = ""  # why it cannot be run, such as an option of an earlier version


class SequenceState(NamedTuple):
    inputs: dict[str, Input]
    imported: float  # when it was put into the workspace, or the workspace was copied
    deep_channels: list[str]  # those of more than 8 bits


class Origin(NamedTuple):
    tracker: TrackerState
    experiment: Settings
    sequence: SequenceState

    @property
    def inputs(self) -> dict[str, Input]:
        return self.tracker.files | self.sequence.inputs

    def changes_since(self, record: Mapping[str, Any], stored: float) -> list[str]:
        """How this differs from the recorded origin of results, which were written at `stored`.

        0.2.0 recorded only settings, and a plain `vot evaluate` records nothing. Time stamps then
        stand in for digests, unless copying has renewed them all.
        """
        settings, experiment = self.tracker.settings, self.experiment
        old_settings = _carried_over(record.get("settings", settings), settings)
        changes = _differences(old_settings, settings)
        changes += _differences(
            record.get("experiment", experiment), experiment, "the experiment's "
        )
        digests = record.get("inputs", {})
        if record and not digests and settings.get("channel") in self.sequence.deep_channels:
            changes.append("0.2.0 cut these frames to 8 bits, where they are now stretched")
        for name, (digest, modified) in self.inputs.items():
            is_newer = self.sequence.imported < stored < modified
            if digests[name] != digest if name in digests else is_newer:
                changes.append(f"{name} changed")
        return changes


def _differences(old: Settings, new: Settings, prefix: str = "") -> list[str]:
    keys = [key for key in sorted(old | new) if old.get(key) != new.get(key)]
    if decisive := [key for key in keys if key in ("tracker", "type")]:
        keys = decisive  # the rest then differs as a matter of course
    return [f"{prefix}{key} was {old.get(key)}, is {new.get(key)}" for key in keys]


def _carried_over(old: Settings, new: Settings) -> Settings:
    """Options come and go with versions. Where that changes a preset's results, `revised` says."""
    if "command" in new or old.get("tracker") != new["tracker"]:
        return old
    is_runnable = "version" in new
    defaults = PRESETS[new["tracker"]].options.model_dump(mode="json") if is_runnable else {}
    return {key: old.get(key, defaults.get(key)) for key in new}


def tracker_state(tracker: Any) -> TrackerState:
    """Call it before the tracker has been run, since the toolkit then adds to its entry."""
    entry, described = entry_of(tracker), tracker.describe()
    try:
        settings, files = _preset(entry, described) if entry else _own_tracker(tracker, described)
    except ValueError as error:
        obstacle = f"the entry [{tracker.identifier}] in {Path(tracker.source).name} cannot be run"
        if entry is None:
            raise ValueError(f"{obstacle}: {error}") from None
        # Nothing could renew its results, so they hold for as long as the entry stays as it is.
        settings = {**entry.options, **_serving(entry, described)}
        return TrackerState(_plain(settings), {}, f"{obstacle}: {error}")
    inputs = {name: Input(_file_digest(paths), _modified(paths)) for name, paths in files.items()}
    return TrackerState(_plain(settings), inputs)


def runnable_state(tracker: Any) -> TrackerState:
    if (state := tracker_state(tracker)).obstacle:
        raise ValueError(state.obstacle)
    return state


def _serving(entry: Entry, described: Settings) -> Settings:
    return {
        "tracker": entry.tracker,
        "long_term": entry.long_term,
        "channel": entry.channel,
        "env": described["env"],
    } | ({"points": True} if entry.points else {})


def _preset(entry: Entry, described: Settings) -> tuple[Settings, Code]:
    options = resolve_options(entry.tracker, entry.options)
    settings = options.model_dump(mode="json") | _serving(entry, described)
    settings["version"] = PRESETS[entry.tracker].revised
    paths = [value for _, value in options if isinstance(value, Path) and value.is_file()]
    return settings, {path.name: [path] for path in paths}


def _own_tracker(tracker: Any, described: Settings) -> tuple[Settings, Code]:
    settings = {key: value for key, value in described.items() if key != "label"}
    code = tracker_code(tracker)
    # It may serve or wrap a preset, as `structrack serve fusion` does, and then changes with it.
    sources = (paths[0].read_text("latin-1") for name, paths in code.items() if name[-3:] == ".py")
    for text in (described["command"], *sources):
        for name in PRESETS.keys() & re.findall(r"[\w-]+", text) if "structrack" in text else ():
            if PRESETS[name].revised != FIRST_REVISION:
                settings[f"the version of {name}"] = PRESETS[name].revised
    return settings, code


def sequence_state(root: Path, sequence: Any) -> SequenceState:
    frames = [
        Path(channel.filename(index))
        for channel in map(sequence.channel, sorted(sequence.channels()))
        for index in range(len(channel))
    ]
    rows = (
        str(item) for name in sorted(sequence.objects()) for item in (name, *sequence.object(name))
    )
    folder = Path(sequence.metadata("root", frames[0].parent))
    inputs = {
        "the frames": _frames(frames, root / PRIVATE / "frames" / f"{sequence.name}.json"),
        "the ground truth": Input(_digest(rows), _modified(folder.glob("groundtruth*.txt"))),
    }
    firsts = {name: sequence.channel(name).filename(0) for name in sequence.channels()}
    deep = [name for name, file in firsts.items() if _depth(file) > 8]
    return SequenceState(inputs, _modified(folder.glob("sequence")), deep)


def _depth(file: str) -> int:
    """Bits a sample. Of the toolkit's two formats, only PNG has more than 8."""
    with Path(file).open("rb") as stream:
        header = stream.read(25)
    return header[24] if header.startswith(b"\x89PNG") else 8


def origin_of(
    tracker: TrackerState, experiment: Any, sequence: Any, state: SequenceState
) -> Origin:
    """`sequence` is as the workspace has it, before the experiment transforms it."""
    settings = experiment.dump(ignore=NOT_IN_A_RUN)
    settings["type"] = type(experiment).__name__.removesuffix("Experiment").lower()
    if experiment.realtime is not None:
        settings["frame rate"] = sequence.metadata("fps")
    indices, inputs = range(len(sequence)), dict(state.inputs)
    if anchor := settings.get("anchor"):
        inputs["the anchors"] = Input(_digest(sequence.values(i).get(anchor, 0) for i in indices))
    if skipped := set(settings.get("skip_tags", ())):
        inputs["the tags"] = Input(_digest(skipped.isdisjoint(sequence.tags(i)) for i in indices))
    return Origin(tracker, _plain(settings), state._replace(inputs=inputs))


def _frames(files: list[Path], memo: Path) -> Input:
    """Reads the files only if the file system says that one was touched since they were last read.

    No program can set a file's change time, so an edit that keeps its size and date shows too.
    """
    began, stats = time.time(), [file.stat() for file in files]
    stamp = _digest((s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in stats)
    modified = max(stat.st_mtime for stat in stats)
    with suppress(FileNotFoundError, KeyError, ValueError):
        return Input(json.loads(memo.read_bytes())[stamp], modified)
    digest = _file_digest(files)
    if max(stat.st_ctime for stat in stats) < began - CLOCK_STEP:  # or a new edit might not show
        replace_text(memo, json.dumps({stamp: digest}))
    return Input(digest, modified)


def _digest(items: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for item in items:
        digest.update(f"{item}\n".encode(errors="surrogateescape"))
    return digest.hexdigest()


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _file_digest(files: list[Path]) -> str:
    return _digest(map(checksum, files))


def _modified(files: Iterable[Path]) -> float:
    return max((file.stat().st_mtime for file in files), default=0)


def _plain(settings: Settings) -> Settings:
    """As they will come back from a record."""
    return dict(json.loads(json.dumps(settings)))
