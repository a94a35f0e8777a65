"""The stock VOT toolkit, as a library and as a command."""

import os
import re
import subprocess
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from vot.workspace import Workspace

from structrack.vot.workspace.config import Config
from structrack.vot.workspace.stacks import read_stack


def load_workspace(directory: Path) -> Any:
    """The toolkit's view of a workspace. Never starts a download."""
    config = Config.read(directory)
    read_stack(config)  # says so if only the other toolkit has it
    listing = config.sequences / "list.txt"
    if not listing.is_file():
        raise ValueError(
            f"{config.root} has no sequences; `structrack workspace` imports or downloads them"
        )
    if not all(line.strip() for line in listing.read_bytes().splitlines()):
        raise ValueError(f"{listing} has a blank line, which the toolkit cannot read")
    try:
        return Workspace.load(str(config.root))
    except Exception as error:  # the toolkit's loaders raise anything
        raise ValueError(f"the toolkit cannot load {config.root}: {error}") from error


def find_trackers(workspace: Any, references: list[str]) -> list[Any]:
    """The registered trackers that these identifiers or #tags name, each once."""
    found: dict[str, Any] = {}
    for reference in references:
        if reference.startswith("#"):
            trackers = [tracker for tracker in workspace.registry if tracker.tagged(reference[1:])]
        else:
            trackers = workspace.registry.resolve(reference)
        if not trackers:
            known = ", ".join(workspace.registry.identifiers()) or "none"
            raise ValueError(f"no tracker {reference!r} in this workspace; it has: {known}")
        found |= {tracker.reference: tracker for tracker in trackers}
    return list(found.values())


def find_tracker(workspace: Any, reference: str) -> Any:
    tracker, *others = find_trackers(workspace, [reference])
    if others:
        raise ValueError(f"one tracker is needed, but {reference} names several")
    return tracker


def chosen(kind: str, wanted: Sequence[str], known: Collection[str]) -> list[str]:
    """The experiments or sequences that the user named, or else all."""
    for name in wanted:
        if name not in known:
            raise ValueError(f"no {kind} {name!r} in this workspace; it has: {', '.join(known)}")
    return list(dict.fromkeys(wanted or known))


def run_vot(
    workspace: Path, command: str, *arguments: str, settings: dict[str, str] | None = None
) -> str:
    """Run `vot COMMAND` with these further environment variables, and return its output.

    Most failures leave the exit status at 0, so callers must check the files they expect.
    """
    environment = os.environ | {
        "VOT_PERSISTENT_CACHE": "false",  # the cache would give the numbers of replaced results
        "REQUESTS_CA_BUNDLE": str(workspace / "no-such-file"),  # ends the check for updates at once
        **(settings or {}),
    }
    process = subprocess.run(
        [sys.executable, "-P", "-m", "vot", command, "--workspace", str(workspace), *arguments],
        cwd=workspace,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if process.returncode:
        raise toolkit_failure(command, process.stdout)
    return process.stdout


def toolkit_failure(command: str, output: str) -> RuntimeError:
    lines = re.sub(r"\x1b\[[0-9;]*m", "", output).splitlines()
    messages = [line for line in lines if line.strip() and not re.fullmatch(r"\d+ %", line)]
    return RuntimeError(f"`vot {command}` failed: {' | '.join(messages[-3:]) or 'no message'}")
