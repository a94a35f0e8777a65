"""Experiment stacks: the toolkit's shipped ones, and the local ones that lie beside this file."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from vot.stack import Stack, list_integrated_stacks, resolve_stack

from structrack.vot.workspace.config import Config
from structrack.vot.workspace.files import read_yaml

LOCAL_STACKS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}
DEFAULT_STACK = "unsupervised"  # the only protocol that suits any annotation
LONG_TERM_ANALYSES = {"average_tpr", "pr_curve", "pr_curves", "f_curve", "longterm_ar"}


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
        analyses = {
            analysis["type"]
            for experiment in self.experiments.values()
            for analysis in experiment.get("analyses") or ()
        }
        return (self.multiobject or bool(analyses & LONG_TERM_ANALYSES)) and not self.short_term

    def only(self, names: list[str]) -> dict[str, Any]:
        return self.content | {"experiments": {name: self.experiments[name] for name in names}}


def stack_titles() -> dict[str, str]:
    local = {name: read_yaml(path)["title"] for name, path in LOCAL_STACKS.items()}
    return local | dict(sorted(list_integrated_stacks().items()))


def read_stack(config: Config) -> StackFile:
    stack = config.values["stack"]
    if isinstance(stack, dict):
        return StackFile(stack)
    path = resolve_stack(stack, str(config.root))
    if path is None:
        raise ValueError(f"{config.root / 'config.yaml'} names a missing stack, {stack}")
    return StackFile(read_yaml(Path(path)))


def find_stack(name: str) -> Path:
    """The file of a local stack, a shipped one or the user's own."""
    path = LOCAL_STACKS.get(name) or resolve_stack(name, ".")
    if path is None:
        raise ValueError(f"unknown stack {name!r}; `structrack workspace --list-stacks` names them")
    content = read_yaml(Path(path))
    try:
        Stack(**content)
    except Exception as error:  # the toolkit's loaders raise anything
        raise ValueError(f"{path} is not a valid stack: {error!r}") from error
    return Path(path)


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
    (root / "stacks").mkdir(exist_ok=True)
    for path in LOCAL_STACKS.values():
        if not (root / "stacks" / path.name).exists():
            shutil.copyfile(path, root / "stacks" / path.name)
