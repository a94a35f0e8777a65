"""Which frames have which attribute: the sequences' tags, and a file that lists attributes."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from structrack_core.arrays import Array


def read_attribute_file(path: Path, sequences: list[str]) -> dict[str, set[str]]:
    """Each sequence's attributes, from lines such as `Basketball  IV, OCC, DEF`."""
    attributes = {}
    for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines():
        words = re.findall(r'[^\s,;:"]+', line)
        if words and words[0] in sequences:
            attributes[words[0]] = set(words[1:])
    if not attributes:
        raise ValueError(f"no line of {path} starts with the name of a sequence in this workspace")
    return attributes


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
