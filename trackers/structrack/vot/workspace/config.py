"""A workspace's config.yaml."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from structrack.vot.workspace.files import read_yaml, replace_text, usable_path

REGISTRY = "trackers.ini"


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
