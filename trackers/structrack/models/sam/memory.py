"""The bank of remembered frames that SAM's memory attention reads."""

from collections import deque
from typing import NamedTuple

import numpy as np

from structrack.models.runtime import Floats

MAX_MEMORIES = 7  # the model has no encoding for more ages
MAX_PINNED = 3


class Tokens(NamedTuple):
    keys: Floats  # (N, 64), before any layer's projection, and without the code of age
    values: Floats  # (N, 64)
    cos: Floats  # (N, 128), of the angles by which a key's position turns its pairs of channels
    sin: Floats


class Memory(NamedTuple):
    image: Tokens
    pointer: Tokens  # SAM's summary of the object


def check_bank_options(capacity: int, spacing: int) -> None:
    if not 2 <= capacity <= MAX_MEMORIES:
        raise ValueError(f"memories must be from 2 to {MAX_MEMORIES}, not {capacity}.")
    if spacing < 1:
        raise ValueError(f"spacing must be at least 1, not {spacing}.")


class MemoryBank:
    """The first frame, the latest one, and every `spacing`-th one before it: `capacity` in all.

    Pointers are small, so those of the first and of the last 15 frames are all kept.
    """

    def __init__(
        self, first: Memory, capacity: int, spacing: int, image_ages: Floats, pointer_ages: Floats
    ) -> None:
        check_bank_options(capacity, spacing)
        self.first = first
        self._pinned: deque[Memory] = deque(maxlen=MAX_PINNED)
        self._spacing = spacing
        self._image_ages, self._pointer_ages = image_ages, pointer_ages
        self._images: deque[Tokens] = deque(maxlen=capacity - 1)  # latest first
        self._pointers: deque[Tokens] = deque(maxlen=len(pointer_ages))
        self._count = 0

    def add(self, memory: Memory) -> None:
        if self._count % self._spacing:
            self._images.popleft()
        self._images.appendleft(memory.image)
        self._pointers.appendleft(memory.pointer)
        self._count += 1

    def pin(self, memory: Memory) -> None:
        """Keep `memory` like the first one, beyond `capacity`, until three newer are pinned."""
        self._pinned.append(memory)

    def forget(self) -> None:
        """Keep only the first and the pinned memories."""
        self._images.clear()
        self._pointers.clear()
        self._count = 0

    def tokens(self) -> Tokens:
        """Every token in the bank, with its age encoded in the keys."""
        first_age = min(self._count, len(self._pointer_ages) - 1)  # training saw none older
        lasting = [self.first, *self._pinned]
        parts = [
            *((memory.image, self._image_ages[-1]) for memory in lasting),
            *zip(self._images, self._image_ages, strict=False),
            *((memory.pointer, self._pointer_ages[first_age]) for memory in lasting),
            *zip(self._pointers, self._pointer_ages, strict=False),
        ]
        aged = (part._replace(keys=part.keys + age) for part, age in parts)
        return Tokens(*map(np.concatenate, zip(*aged, strict=True)))
