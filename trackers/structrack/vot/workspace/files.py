"""Paths and text files, as the toolkit needs them."""

import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

PRIVATE = Path(".structrack")  # in a workspace: what we keep beside the toolkit's files
# The toolkit puts the workspace's path into format strings, glob patterns and Python code.
UNUSABLE_IN_PATH = "%['\"" + ("" if os.name == "nt" else "\\")


def usable_path(path: Path) -> Path:
    """The absolute path, with links unresolved as in the toolkit, if the toolkit can work there."""
    path = Path(os.path.normpath(path.absolute()))
    for character in str(path):
        if character in UNUSABLE_IN_PATH or not " " <= character <= "~":
            raise ValueError(
                f"the VOT toolkit cannot work under {path}, because of the {character!r}; "
                "use another folder, or reach this one through a link with a plain name"
            )
    return path


def read_yaml(path: Path) -> dict[str, Any]:
    """Values stay text, as the toolkit reads them."""
    try:
        content = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(content, dict):
        raise ValueError(f"{path} should hold lines of the form `key: value`")
    return content


def replace_text(path: Path, text: str) -> None:
    """Write the whole file or, if interrupted, leave the old one."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".partial-{uuid.uuid4().hex}")
    partial.write_text(text, encoding="utf-8", errors="surrogateescape", newline="")
    partial.replace(target)


@contextmanager
def changing(root: Path, note: Callable[[str], None]) -> Iterator[None]:
    """One process at a time changes a workspace. The system frees the lock of a killed one."""
    (root / PRIVATE).mkdir(parents=True, exist_ok=True)
    lock = FileLock(root / PRIVATE / "workspace.lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        note(f"waiting for another command that is changing {root}")
        held = lock.acquire()
    with held:
        yield


def new_dated_path(folder: Path, prefix: str = "", suffix: str = "") -> Path:
    """An unused path in the folder, named for the present time."""
    stem = prefix + time.strftime("%Y-%m-%dT%H-%M-%S")
    while (path := folder / (stem + suffix)).exists():
        stem += "+"
    return path


def as_lines(items: Iterable[object]) -> str:
    return "".join(f"{item}\n" for item in items)
