"""The `trax` module of vot-trax, and its regions."""

from typing import Any

from structrack.regions import Region
from structrack_core.imaging.masks import MaskPatch

try:
    import trax
    from trax.server import Server  # noqa: F401 (Google's `trax` has no such module)
except Exception as error:  # importing the wrong `trax` can fail in any way
    advice = (
        "which Google's unrelated 'trax' overwrites: "
        "pip uninstall -y trax && pip install --force-reinstall --no-deps vot-trax"
    )
    if isinstance(error, ModuleNotFoundError) and error.name == "trax":
        advice = (
            "which is not installed: pip install vot-trax "
            "(on macOS and ARM Linux, that needs CMake and a C++ compiler)"
        )
    raise ImportError(f"TraX needs the package vot-trax, {advice}") from error

__all__ = ["ABSENT_BOX", "from_trax", "to_trax", "trax"]

ABSENT_BOX = (0, 0, 0, 0)  # what the toolkit reads as "absent"


def from_trax(region: Any) -> Region | None:
    """None for TraX's special codes, which stand for no region."""
    if isinstance(region, trax.Rectangle):
        return Region.from_box(region.bounds())
    if isinstance(region, trax.Polygon):
        return Region.from_points(list(region))
    if isinstance(region, trax.Mask):
        return Region.from_mask(MaskPatch(region.array(), *region.offset()))
    return None


def to_trax(region: Region | None) -> Any:
    if region and (mask := region.mask):
        return trax.Mask.create(*mask)
    if region and region.kind == "polygon":
        return trax.Polygon.create(list(map(tuple, region.points.tolist())))
    return trax.Rectangle.create(*region.box if region else ABSENT_BOX)
