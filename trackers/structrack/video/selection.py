"""The window in which the user draws first boxes."""

import os
import sys

import cv2

from structrack.regions import Region
from structrack_core.arrays import Array

LARGEST_WINDOW = (1600, 900)


def draw_boxes(image: Array) -> list[Region]:
    """Boxes that the user draws in a window."""
    if sys.platform == "linux" and not (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
        raise ValueError(
            "no first region, and no display to draw one on; "
            "give --box, --polygon, --mask or --annotation"
        )
    scale = min(1, LARGEST_WINDOW[0] / image.shape[1], LARGEST_WINDOW[1] / image.shape[0])
    shown = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    title = "Drag a box and press Enter; press Enter again, or Esc, to track"
    boxes: list[Region] = []
    while True:
        x, y, width, height = cv2.selectROI(title, shown, showCrosshair=False, printNotice=False)
        if not (width and height):
            break
        boxes.append(Region.from_box((x / scale, y / scale, width / scale, height / scale)))
        cv2.rectangle(shown, (x, y), (x + width, y + height), (60, 220, 60), 2)
    cv2.destroyAllWindows()
    if not boxes:
        raise ValueError("no box was drawn")
    return boxes
