"""Draws results on frames."""

from collections.abc import Sequence

import cv2
import numpy as np

from structrack.families.loop import Internals
from structrack.result import Result
from structrack.video.target import Absent, Explained, Given, Results, Target
from structrack_core.arrays import Array
from structrack_core.geometry import RotatedBox

Colour = tuple[int, int, int]  # BGR
TARGET_COLOURS = ((60, 220, 60), (0, 150, 255), (255, 200, 0), (200, 90, 255), (90, 90, 255))
LOST = (160, 160, 160)
SUPERPIXELS, CANDIDATES, FILTER = (255, 255, 255), (0, 230, 255), (255, 140, 40)
SUBPIXEL_BITS = 4


def draw(image: Array, targets: Sequence[Target], results: Results, debug: bool) -> None:
    if debug:
        _draw_internals(
            image, [each.internals for each in results.values() if isinstance(each, Explained)]
        )
    for target in targets:
        if (result := results.get(target.name)) and not isinstance(result, Absent):
            _draw_result(image, result, target)


def _draw_result(image: Array, result: Result, target: Target) -> None:
    """In the target's colour, or in grey while it is lost."""
    colour = TARGET_COLOURS[(target.number - 1) % len(TARGET_COLOURS)] if result.visible else LOST
    if target.has_mask and result.visible:
        pixels, x, y = result.mask_patch
        window = image[y : y + pixels.shape[0], x : x + pixels.shape[1]]
        window[pixels > 0] = 0.6 * window[pixels > 0] + 0.4 * np.array(colour)
    is_upright = target.start_kind == "rectangle" and not target.rotates  # as the labels will be
    is_upright = is_upright and not isinstance(result, Given)
    outline = RotatedBox.from_box(result.box).corners() if is_upright else result.polygon
    _outline(image, [outline], colour, 2)
    label = f"{target.name}: " + (
        "key" if isinstance(result, Given) else f"{result.confidence:.2f}"
    )
    label += "" if result.visible else " lost"
    _write(image, label, result.box[0], result.box[1] - 4 * _unit(image), colour)


def _draw_internals(image: Array, internals: Sequence[Internals]) -> None:
    """What the papers' figures show, with a key to the parts that these trackers have."""
    layers = {
        "superpixels": (SUPERPIXELS, [line for item in internals for line in item.superpixels]),
        "candidates": (CANDIDATES, [box for item in internals for box in item.candidates]),
        "filter": (FILTER, [item.filter_box for item in internals if item.filter_box is not None]),
    }
    for line, (name, (colour, outlines)) in enumerate(layers.items(), start=1):
        if outlines:
            weight = 5 if name == "filter" else 1  # wide, so that it shows under the result
            _outline(image, outlines, colour, weight)
            _write(image, name, 4, 15 * line * _unit(image), colour)


def _unit(image: Array) -> int:
    """Pixels per thin line, so that drawings look alike at any frame size."""
    return max(1, round(min(image.shape[:2]) / 640))


def _outline(image: Array, outlines: Sequence[Array], colour: Colour, weight: int) -> None:
    # OpenCV puts whole coordinates at the centres of pixels; ours lie on their corners.
    lines = [((line - 0.5) * 2**SUBPIXEL_BITS).round().astype(np.int32) for line in outlines]
    cv2.polylines(image, lines, True, colour, weight * _unit(image), cv2.LINE_AA, SUBPIXEL_BITS)


def _write(image: Array, text: str, x: float, y: float, colour: Colour) -> None:
    unit, font = _unit(image), cv2.FONT_HERSHEY_SIMPLEX
    (width, height), below = cv2.getTextSize(text, font, 0.4 * unit, unit)
    left = round(max(min(x, image.shape[1] - width), 0))
    base = round(max(min(y, image.shape[0] - below), height + 1))
    cv2.rectangle(image, (left, base - height - 1), (left + width, base + below), (0, 0, 0), -1)
    cv2.putText(image, text, (left, base), font, 0.4 * unit, colour, unit, cv2.LINE_AA)
