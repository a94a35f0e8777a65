"""What a family's loop over a set of targets takes and gives."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, Protocol

from structrack_core.arrays import Array, Image
from structrack_core.geometry import Box, RotatedBox
from structrack_core.imaging.masks import MaskPatch, MaskScores


class Prompt(NamedTuple):
    """The user's word on where a target is."""

    box: RotatedBox  # at least a pixel wide
    mask: MaskPatch | None = None


class Estimate(NamedTuple):
    """A target in one frame."""

    rotated: RotatedBox
    confidence: float
    visible: bool
    box: Box | None = None  # upright, if tighter than the bounds of `rotated`
    segment: MaskScores | MaskPatch | None = None


class Internals(NamedTuple):
    """What the last decision rested on, as outlines in frame coordinates, for drawing."""

    superpixels: Sequence[Array] = ()
    candidates: Sequence[Array] = ()
    filter_box: Array | None = None


class Loop(Protocol):
    """The state of one run. Keys, images and prompts have been checked."""

    def add(self, key: Hashable, image: Image, prompt: Prompt) -> None: ...

    def step(self, image: Image) -> dict[Hashable, Estimate]: ...

    def correct(self, key: Hashable, image: Image, prompt: Prompt) -> None: ...

    def remove(self, key: Hashable) -> None: ...

    def internals(self, key: Hashable) -> Internals: ...


NewLoop = Callable[[], Loop]  # what each family's `loop.prepare(options)` returns
