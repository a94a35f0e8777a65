"""Which frames have which attribute: the sequences' tags, and a file that lists attributes."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from structrack.vot.evaluation.results import with_reasons
from structrack_core.arrays import Array


def read_attribute_file(
    path: Path, sequences: list[str], note: Callable[[str], None]
) -> dict[str, set[str]]:
    """Each sequence's attributes, from lines such as `Basketball  IV, OCC, DEF`."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    attributes: dict[str, set[str]] = {}
    for name, *words in filter(None, (re.findall(r'[^\s,;:"]+', line) for line in lines)):
        attributes.setdefault(name, set()).update(words)
    known = {name: attributes.pop(name) for name in sequences if name in attributes}
    if not any(known.values()):
        raise ValueError(f"no line of {path} holds a sequence of this workspace and its attributes")
    if set().union(*known.values()) <= {"0", "1"}:
        raise ValueError(f"{path} holds flags; write the names of each sequence's attributes")
    if attributes:
        note(f"Left out of {path}: {with_reasons(dict.fromkeys(attributes, 'no such sequence'))}.")
    return known


def attribute_frames(
    sequences: list[Any], listed: dict[str, set[str]]
) -> dict[str, dict[str, Array]]:
    """For each attribute, the sequences that have it and, for each of them, a flag per frame."""
    found: dict[str, dict[str, Array]] = {}
    for sequence in sequences:
        tags = [{*sequence.tags(i), *listed.get(sequence.name, ())} for i in range(len(sequence))]
        for name in set().union(*tags):
            found.setdefault(name, {})[sequence.name] = np.array([name in row for row in tags])
    return dict(sorted(found.items()))
