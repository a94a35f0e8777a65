"""A workspace's config.yaml."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

REGISTRY = "trackers.ini"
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
    partial = target.with_name(f".{target.name}.{os.getpid()}")
    partial.write_text(text, encoding="utf-8", errors="surrogateescape", newline="")
    partial.replace(target)


@dataclass
class Config:
    root: Path
    values: dict[str, Any]

    @classmethod
    def read(cls, directory: Path) -> Self:
        root = usable_path(directory)
        if not (root / "config.yaml").is_file():
            raise ValueError(f"{root} is not a workspace; `structrack workspace DIR` makes one")
        config = cls(root, read_yaml(root / "config.yaml"))
        if "stack" not in config.values:
            raise ValueError(f"{root / 'config.yaml'} names no stack")
        return config

    def write(self) -> None:
        replace_text(self.root / "config.yaml", yaml.safe_dump(self.values, sort_keys=False))

    @property
    def sequences(self) -> Path:
        return usable_path(self.root / self.values.get("sequences", "sequences"))

    @property
    def registries(self) -> list[Path]:
        paths = self.values.get("registry") or []
        if isinstance(paths, str):
            paths = paths.split(",")
        return [Path(os.path.normpath(self.root / path.strip())) for path in paths]
