"""Experiment stacks: the toolkit's shipped ones, and the local ones that lie beside this file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from vot.stack import Stack, list_integrated_stacks, resolve_stack

from structrack.vot.workspace.config import Config
from structrack.vot.workspace.files import read_yaml, replace_text
from structrack.vot.workspace.versions import EXTRA, needs

LOCAL_STACKS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}
DEFAULT_STACK = "unsupervised"  # the only protocol that suits any annotation
LONG_TERM_ANALYSES = {"average_tpr", "pr_curve", "pr_curves", "f_curve", "longterm_ar"}
NEEDS_TEXT = "starts trackers from text, which ours do not take"
VOTS_ONLY_STACKS = {  # what toolkit 0.7.4 does not ship, and the obstacle there
    "davis2017val": needs("vots"),
    "vots2026/main": needs("vots"),
    "vots2026/point": needs("vots"),
    "vots2026/referral": NEEDS_TEXT,
}


@dataclass(frozen=True)
class StackFile:
    """A stack as written, and what it asks of trackers and sequences."""

    content: dict[str, Any]

    @property
    def experiments(self) -> dict[str, dict[str, Any]]:
        return dict(self.content["experiments"])

    def has(self, kind: str) -> bool:
        return any(experiment["type"] == kind for experiment in self.experiments.values())

    @property
    def multiobject(self) -> bool:
        flags = (experiment.get("multiobject", "") for experiment in self.experiments.values())
        return any(flag.lower() in ("true", "yes", "on", "1") for flag in flags)

    @property
    def short_term(self) -> bool:
        """Whether some experiment counts a report of absence as a failure."""
        return self.has("supervised") or self.has("multistart")

    @property
    def long_term(self) -> bool:
        """Whether a tracker gains by reporting absence."""
        scores_absence = self.multiobject or bool(self.analyses & LONG_TERM_ANALYSES)
        return scores_absence and not (self.short_term or self.points)

    @property
    def points(self) -> bool:
        """Whether it gives, and asks for, points in place of regions."""
        return any(analysis.startswith("vot.analysis.point.") for analysis in self.analyses)

    @property
    def analyses(self) -> set[str]:
        lists = (experiment.get("analyses") or () for experiment in self.experiments.values())
        return {analysis["type"] for analyses in lists for analysis in analyses}

    @property
    def obstacle(self) -> str | None:
        """Why the installed toolkit, or our trackers, cannot run it."""
        if self.has("referral"):
            return NEEDS_TEXT
        if self.points and EXTRA != "vots":
            return needs("vots")
        is_realtime = any("realtime" in experiment for experiment in self.experiments.values())
        if EXTRA == "vots" and (self.short_term or is_realtime):
            return f"has restarts, anchors or real time, and so {needs('vot')}"
        return None

    def only(self, names: list[str]) -> dict[str, Any]:
        return self.content | {"experiments": {name: self.experiments[name] for name in names}}


def known_stacks() -> dict[str, tuple[str, str | None]]:
    """Each stack's title and any obstacle, also for those that only the other toolkit ships."""
    shipped = {name.replace("\\", "/"): resolve_stack(name) for name in list_integrated_stacks()}
    stacks = {
        name: (stack.content.get("title", ""), stack.obstacle)
        for name, path in (LOCAL_STACKS | dict(sorted(shipped.items()))).items()
        for stack in [StackFile(read_yaml(Path(path)))]
    }
    return stacks | {
        name: ("", why) for name, why in VOTS_ONLY_STACKS.items() if name not in stacks
    }


def _resolved(name: str, folder: Path) -> Path | None:
    path = resolve_stack(name, str(folder))
    if path is None and name in VOTS_ONLY_STACKS:
        raise ValueError(f"the stack {name} {VOTS_ONLY_STACKS[name]}")
    return Path(path) if path else None


def read_stack(config: Config) -> StackFile:
    stack = config.values["stack"]
    if isinstance(stack, dict):
        return StackFile(stack)
    path = _resolved(stack, config.root)
    if path is None:
        raise ValueError(f"{config.root / 'config.yaml'} names a missing stack, {stack}")
    return StackFile(read_yaml(path))


def find_stack(name: str) -> Path:
    """The file of a local stack, a shipped one or the user's own."""
    path = LOCAL_STACKS.get(name) or _resolved(name, Path())
    if path is None:
        raise ValueError(f"unknown stack {name!r}; `structrack workspace --list-stacks` names them")
    content = read_yaml(path)
    try:
        Stack(**content)
    except Exception as error:  # the toolkit's loaders raise anything
        raise ValueError(f"{path} is not a valid stack: {error!r}") from error
    return path


def stack_reference(name: str) -> tuple[str, str | None]:
    """What config.yaml calls this stack, and the text of its copy in the workspace if it needs one.

    A shipped stack keeps its name, which submissions carry, unless it has a redetection experiment:
    that one fails inside the toolkit for any tracker, and takes analysis and packing with it.
    """
    path = find_stack(name)
    if name in LOCAL_STACKS or Path(name).is_file():
        return f"stacks/{path.name}", path.read_text(encoding="utf-8")
    stack = StackFile(read_yaml(path))
    runnable = [experiment for experiment in stack.experiments if experiment != "redetection"]
    if len(runnable) == len(stack.experiments):
        return name, None
    text = yaml.safe_dump(stack.only(runnable), sort_keys=False)
    heading = f"# {name}, without the redetection experiment, which the toolkit cannot run.\n"
    return f"stacks/{name.replace('/', '-')}.yaml", heading + text


def copy_local_stacks(root: Path) -> None:
    for path in LOCAL_STACKS.values():
        if not (root / "stacks" / path.name).exists():
            replace_text(root / "stacks" / path.name, path.read_text(encoding="utf-8"))
