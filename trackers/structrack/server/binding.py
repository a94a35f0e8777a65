"""The `trax` module of vot-trax, and its regions."""

from typing import Any

import numpy as np

from structrack.shapes import Shape
from structrack_core.imaging.masks import MaskPatch

try:
    import trax
    from trax.server import Server  # noqa: F401 (Google's `trax` has no such module)
except Exception as error:  # importing the wrong `trax` can fail in any way
    raise ImportError(
        "TraX needs the package vot-trax, which Google's unrelated 'trax' overwrites: "
        "pip uninstall -y trax && pip install --force-reinstall --no-deps vot-trax"
    ) from error

__all__ = ["ABSENT_BOX", "from_trax", "to_trax", "trax"]

ABSENT_BOX = (0, 0, 0, 0)  # what the toolkit reads as "absent"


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
