"""Our entries in trackers.ini."""

import shlex
import sys
from collections.abc import Mapping

from vot.tracker import Registry

from structrack.vot.workspace.config import REGISTRY, Config
from structrack.vot.workspace.entries import Entry, entry_of
from structrack.vot.workspace.files import replace_text


def registered(config: Config) -> dict[str, Entry | None]:
    """Every tracker that the workspace knows; None for those that are not ours."""
    try:
        registry = Registry([str(path) for path in config.registries])
    except Exception as error:  # the toolkit's loaders raise anything
        raise ValueError(f"the toolkit cannot read {config.root / REGISTRY}: {error}") from error
    return {tracker.identifier: entry_of(tracker) for tracker in registry}


def register(config: Config, entries: Mapping[str, Entry], adapt: bool = False) -> list[str]:
    """Append the entries whose identifiers are free, and return those identifiers.

    With `adapt`, an entry that differs only in how it is served is brought into line.
    """
    path = config.root / REGISTRY
    if not {path, config.root} & set(config.registries):
        paths = config.values.get("registry") or []
        config.values["registry"] = [
            *([paths] if isinstance(paths, str) else paths),
            f"./{REGISTRY}",
        ]
        config.write()
    known = registered(config)
    before = text = path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""
    for name, entry in entries.items():
        if name not in known:
            text += "\n" * (bool(text) + (text[-1:] not in ("", "\n"))) + _section(name, entry)
        elif adapt and (old := known[name]) and (old.tracker, old.options) == (name, {}):
            text = text.replace(_section(name, old), _section(name, entry))
    if text != before:
        replace_text(path, text)
    return [name for name in entries if name not in known]


def _section(identifier: str, entry: Entry) -> str:
    protocol = "folderpython" if entry.points else "traxpython"
    lines = [f"[{identifier}]", f"protocol = {protocol}", f"command = {entry.command}"]
    if (
        shlex.split(sys.executable.replace("'", " ")) != [sys.executable]
        and sys.platform != "win32"
    ):
        # The toolkit does not quote its own interpreter's path.
        lines.append(f"python = {shlex.quote(sys.executable).replace('%', '%%')}")
    return "\n".join([*lines, "tags = structrack", ""])
