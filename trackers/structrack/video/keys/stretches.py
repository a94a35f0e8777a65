"""Cuts each target's frames at its keys. A stretch depends on its own two keys alone."""

import math
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from structrack.regions import Clicks, Region

Key = Region | Clicks | None  # None: absent, until the next key
Keys = dict[Hashable, dict[int, Key]]  # by target, then by frame


class Stretch(NamedTuple):
    """The frames between `start` and `end`, which are keys."""

    start: int  # 0 before the first key
    end: float  # infinite after the last key
    forward: bool  # tracked from `start`
    backward: bool  # tracked from `end`


def cut(
    keys: Sequence[Mapping[int, Key]], first: int, last: int | None, backward: bool
) -> dict[Stretch, list[int]]:
    """The stretches that hold any of the frames `first` to `last`, with their targets' indices.

    With `backward`, a key that follows no region is tracked backwards too.
    """
    stretches: dict[Stretch, list[int]] = {}
    for target, own in enumerate(keys):
        for start, end in pairwise([0, *sorted(own), math.inf]):
            start, leaves = int(start), own.get(int(start)) is not None
            arrives = end < math.inf and own[int(end)] is not None and (leaves or backward)
            is_wanted = max(start + 1, first) <= min(end - 1, last or math.inf)
            if is_wanted and (leaves or arrives):
                stretches.setdefault(Stretch(start, end, leaves, arrives), []).append(target)
    return stretches


def span(
    stretches: Mapping[Stretch, object], first: int, last: int | None
) -> tuple[int, int | None]:
    """The frames that must be read to answer for `first` to `last`."""
    starts = (each.start for each in stretches if each.forward)
    ends = (int(each.end) for each in stretches if each.backward)
    return min([first, *starts]), last and max([last, *ends])
