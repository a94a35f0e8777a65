"""Makes a workspace, or completes an existing one."""

from collections.abc import Callable, Collection
from pathlib import Path

from vot.dataset import download_dataset
from vot.utilities import read_properties

import structrack
from structrack.media import CHANNELS
from structrack.vot.datasets.layouts import Sequence
from structrack.vot.workspace.anchors import add_anchors
from structrack.vot.workspace.config import REGISTRY, Config
from structrack.vot.workspace.entries import Entry
from structrack.vot.workspace.files import read_yaml, usable_path
from structrack.vot.workspace.registry import register
from structrack.vot.workspace.sequences import add_sequence, check_sequences, listed
from structrack.vot.workspace.stacks import (
    DEFAULT_STACK,
    StackFile,
    copy_local_stacks,
    find_stack,
    read_stack,
    stack_reference,
)


def prepare_workspace(
    directory: Path,
    stack_name: str | None = None,
    sequences: Collection[Sequence] = (),
    download: bool = True,
    note: Callable[[str], None] = lambda _: None,
) -> Config:
    """Add what is missing. Existing entries, sequences and results stay as they are.

    A workspace left without sequences gets its stack's official dataset, if `download` allows.
    """
    root = usable_path(directory)
    config = Config.read(root) if (root / "config.yaml").exists() else None
    if config and not stack_name:
        check_sequences(sequences, read_stack(config))
    else:
        stack_name = stack_name or DEFAULT_STACK
        check_sequences(sequences, StackFile(read_yaml(find_stack(stack_name))))
        config = _set_stack(
            config or Config(root, {"registry": [f"./{REGISTRY}"]}), stack_name, note
        )
    stack = read_stack(config)
    for sequence in sequences:
        name = add_sequence(config.sequences, sequence, stack)
        note(f"sequence {name}" + ("" if name == sequence.name else f" (from {sequence.name!r})"))
    downloading = download and "dataset" in stack.content and not listed(config.sequences)
    if downloading:
        _download(stack, config.sequences, note)
    if stack.has("multistart"):
        for name in listed(config.sequences):
            add_anchors(config.sequences / name)

    channel = _channel(config.sequences)
    entries = {name: Entry(name, {}, stack.long_term, channel) for name in structrack.names()}
    adapt = (downloading or stack_name is not None) and not _has_results(config.root)
    if added := register(config, entries, adapt):
        mode = "long-term: a lost target is reported absent" if stack.long_term else "short-term"
        note(f"registered {', '.join(added)} ({mode})")
    return config


def _has_results(root: Path) -> bool:
    return any(path.is_file() for path in (root / "results").rglob("*"))


def _set_stack(config: Config, stack_name: str, note: Callable[[str], None]) -> Config:
    root, is_new = config.root, "stack" not in config.values
    reference, text = stack_reference(stack_name)
    if not is_new and config.values["stack"] != reference and _has_results(root):
        raise ValueError(
            f"{root} has results for the stack {config.values['stack']}; "
            f"make another workspace for {stack_name}"
        )
    root.mkdir(parents=True, exist_ok=True)
    if text is not None:
        copy = root / reference
        if not copy.exists():
            copy.parent.mkdir(exist_ok=True)
            copy.write_text(text, encoding="utf-8")
        elif copy.read_text(encoding="utf-8") != text:
            note(f"{copy} differs from {stack_name}, and is used as it is")
        if "redetection experiment" in text:
            note("left out the redetection experiment, which the toolkit cannot run")
    if is_new:
        copy_local_stacks(root)
    if config.values.get("stack") != reference:
        config.values["stack"] = reference
        config.write()
    return config


def _download(stack: StackFile, folder: Path, note: Callable[[str], None]) -> None:
    source = stack.content["dataset"]
    note(f"downloading {source} with the toolkit; this can take long")
    advice = "run the command again to resume, or --import a copy"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        download_dataset(source, str(folder))
    except Exception as error:  # the toolkit's downloader raises anything
        raise RuntimeError(f"cannot download {source} ({error}); {advice}") from error
    if not listed(folder):
        raise RuntimeError(f"the download of {source} is incomplete; {advice}")


def _channel(folder: Path) -> str:
    """The images that trackers must ask for: colour, unless the dataset has none."""
    first = listed(folder)[:1]
    properties = read_properties(str(folder / first[0] / "sequence")) if first else {}
    offered = (name for name in CHANNELS if f"channels.{name}" in properties)
    return next(offered, "color")
