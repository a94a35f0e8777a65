"""The `trax` module of vot-trax, its regions and its replies."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from structrack.media.run_lengths import EncodedMask
from structrack.shapes import Shape
from structrack_core.masks import MaskPatch

try:
    import trax
    from trax.server import Server  # noqa: F401 (Google's `trax` has no such module)
except Exception as error:  # importing the wrong `trax` can fail in any way
    raise ImportError(
        "TraX needs the package vot-trax, which Google's unrelated 'trax' overwrites: "
        "pip uninstall -y trax && pip install --force-reinstall --no-deps vot-trax"
    ) from error

__all__ = ["Reply", "from_trax", "reply_sender", "to_trax", "trax"]

Reply = tuple[Shape | None, float]  # the region (None: absent) and the confidence
ABSENT_BOX = (0, 0, 0, 0)  # what the toolkit reads as "absent"


def reply_sender(server: Any) -> Callable[[list[Reply]], object]:
    """A function that sends one frame's replies, one for each object.

    Over a pipe it writes the state messages itself: the library takes twelve writes for each,
    which adds a tenth to a fast tracker's time.
    """
    if "TRAX_SOCKET" in os.environ:
        return lambda replies: server.status([(to_trax(s), {"confidence": p}) for s, p in replies])
    pipe = os.fdopen(int(os.environ["TRAX_OUT"]), "wb", closefd=False)

    def send(replies: list[Reply]) -> None:
        for shape, confidence in replies:
            pipe.write(f"@@TRAX:state {_text(shape)} confidence={confidence:.4g}\n".encode())
        pipe.flush()

    return send


def _text(shape: Shape | None) -> str:
    if isinstance(shape, MaskPatch):
        return "mask:" + str(EncodedMask.encode(shape)).removeprefix("m")
    numbers = shape.ravel().tolist() if isinstance(shape, np.ndarray) else shape or ABSENT_BOX
    return ",".join([f"{number:.7g}" for number in numbers])  # the client keeps float32


def from_trax(region: Any) -> Shape | None:
    """None for TraX's special codes, which stand for no region."""
    if isinstance(region, trax.Rectangle):
        x, y, width, height = region.bounds()
        return x, y, width, height
    if isinstance(region, trax.Polygon):
        return np.array(list(region))
    if isinstance(region, trax.Mask):
        return MaskPatch(region.array(), *region.offset())
    return None


def to_trax(shape: Shape | None) -> Any:
    if isinstance(shape, MaskPatch):
        return trax.Mask.create(shape.pixels, shape.x, shape.y)
    if isinstance(shape, np.ndarray):
        return trax.Polygon.create(list(map(tuple, shape.tolist())))
    return trax.Rectangle.create(*shape or ABSENT_BOX)
