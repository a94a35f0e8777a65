"""One of our trackers with its settings, as a command that the toolkit can run."""

import ast
import hashlib
import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from structrack.presets import resolve_options

CALL = "import structrack; structrack.serve"
LONGEST_IDENTIFIER = 80


@dataclass(frozen=True)
class Entry:
    """One of our trackers with its settings, as the arguments of `structrack.serve`."""

    tracker: str
    options: Mapping[str, Any] = field(default_factory=dict)
    long_term: bool = False
    channel: str = "color"
    points: bool = False

    @classmethod
    def parse(cls, command: str) -> Self | None:
        """None for a command that is not a plain call of `structrack.serve` with a name."""
        if not command.startswith(CALL + "("):
            return None
        try:
            match ast.parse(command).body:
                case [_, ast.Expr(ast.Call(args=[ast.Constant(str(name))], keywords=keywords))]:
                    options = {str(word.arg): ast.literal_eval(word.value) for word in keywords}
                case _:
                    return None
        except (SyntaxError, ValueError):
            return None
        long_term, channel = options.pop("long_term", False), options.pop("channel", "color")
        points = options.pop("points", False)
        return cls(name, options, long_term, channel, points)

    @property
    def command(self) -> str:
        settings = dict(self.options)
        if self.long_term:
            settings["long_term"] = True
        if self.channel != "color":
            settings["channel"] = self.channel
        if self.points:
            settings["points"] = True
        arguments = [f"{key}={_literal(value)}" for key, value in settings.items()]
        return f"{CALL}({', '.join([_literal(self.tracker), *arguments])})"

    def changed(self, settings: Mapping[str, str]) -> Self:
        """With these options checked and set. Paths become absolute: trackers start elsewhere."""
        resolved = resolve_options(self.tracker, {**self.options, **settings})
        plain = resolved.model_dump(mode="json")
        options = dict(self.options)
        for key in settings:
            value = getattr(resolved, key)
            options[key] = str(value.absolute()) if isinstance(value, Path) else plain[key]
        return replace(self, options=options)


def _literal(value: Any) -> str:
    """Python source that passes unchanged through the ini parser and the toolkit's quoting."""
    if not isinstance(value, str):
        return repr(value)
    return (
        "'" + re.sub(r"[^A-Za-z0-9_./:+ -]", lambda found: rf"\U{ord(found[0]):08x}", value) + "'"
    )


def entry_of(tracker: Any) -> Entry | None:
    """The entry behind one of the toolkit's tracker objects, if it is ours."""
    return Entry.parse(tracker.describe()["command"])


def sweep(identifier: str, base: Entry, values: Mapping[str, Sequence[str]]) -> dict[str, Entry]:
    """An entry for each combination of the options' values, named after them."""
    entries = {}
    for combination in itertools.product(*values.values()):
        entry = base.changed(dict(zip(values, combination, strict=True)))
        words = [f"{key}_{entry.options[key]}" for key in values]
        name = "-".join([identifier, *words])
        name = re.sub(r"(?<=[0-9])\.(?=[0-9])", "p", name)
        if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or len(name) > LONGEST_IDENTIFIER:
            digest = hashlib.sha256(entry.command.encode()).hexdigest()[:8]
            name = f"{re.sub(r'[^A-Za-z0-9_-]+', '_', name)[: LONGEST_IDENTIFIER - 9]}-{digest}"
        entries[name] = entry
    return entries
