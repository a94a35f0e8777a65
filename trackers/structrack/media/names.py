"""Targets' names, in formats that have only a class and an id, or only a number."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import RootModel

from structrack.media.fields import naming, read_text, validated

Identity = tuple[str, int | str]  # a class's label, and a track's id
Key = TypeVar("Key", bound=Identity)


def joined_names(identities: Iterable[Key]) -> dict[Key, str]:
    """The label alone if only one track has it, and otherwise LABEL-ID."""
    distinct = dict.fromkeys(identities)
    counts = Counter(label for label, _ in distinct)
    names = {key: key[0] if counts[key[0]] == 1 else "{}-{}".format(*key) for key in distinct}
    if len(set(names.values())) < len(names):  # a label that is another's LABEL-ID
        return {key: "{}-{}".format(*key) for key in distinct}
    return names


class Identities(dict[str, tuple[str, int]]):
    """By name. It undoes `joined_names`: car-0 and car-1 go back as two of the label car."""

    def __init__(self, names: Iterable[str]) -> None:
        names = list(names)
        found = {name: re.fullmatch(r"(.+)-(0|[1-9][0-9]{0,8})", name) for name in names}
        parts = {name: (match[1], int(match[2])) for name, match in found.items() if match}
        counts = Counter(label for label, _ in parts.values())
        split = {
            n: part for n, part in parts.items() if counts[part[0]] > 1 and part[0] not in found
        }
        ids = {number for _, number in split.values()}
        super().__init__(split if len(ids) == len(split) else {})
        self._last_id = max((number for _, number in self.values()), default=0)
        for name in names:
            self[name]

    def __missing__(self, name: str) -> tuple[str, int]:
        self[name] = name, self.unused_id()
        return self[name]

    def unused_id(self) -> int:
        self._last_id += 1
        return self._last_id


def read_names(path: Path) -> dict[int, str]:
    """A file of names by number; none if there is no such file."""
    if not path.is_file():
        return {}
    with naming(Path(path.name)):
        names = validated(RootModel[dict[int, str]], read_text(path)).root
        if len(set(names.values())) < len(names):
            raise ValueError("two numbers have the same name")
    return names


def format_names(names: Mapping[int, str]) -> bytes:
    return (json.dumps(names, indent=1) + "\n").encode()
