"""The window in which the user draws first boxes."""

from contextlib import closing

import cv2

from structrack.regions import Region
from structrack.video.window.screen import ENTER, ESCAPE, Screen, has_display
from structrack_core.arrays import Array
from structrack_core.geometry import size_of
from structrack_core.imaging.levels import Stretch

TITLE = "Drag a box and press Enter; press Enter again, or Esc, to track"
KEEP, UNDO = (*ENTER, ord(" ")), ord("c")
POLL_SECONDS = 0.02
KEPT = (60, 220, 60)  # BGR


def draw_boxes(image: Array) -> list[Region]:
    """Boxes that the user draws in a window."""
    if not has_display():
        raise ValueError(
            "no first region, and no display to draw one on; "
            "give --box, --polygon, --mask, --annotation or --keys"
        )
    picture = Stretch(image).bgr(image).copy()
    kept: list[Region] = []
    with closing(Screen(TITLE, size_of(image))) as screen:
        while True:
            screen.put(picture)
            while (key := screen.wait(POLL_SECONDS)) not in (*KEEP, ESCAPE, UNDO):
                pass
            box = screen.take_box()
            has_area = box and box.rotated.side
            if box and has_area and key != UNDO:
                kept.append(box)
                weight = 2 + len(picture) // 500
                cv2.polylines(picture, [box.points.round().astype("int32")], True, KEPT, weight)
            if key == ESCAPE or (key in KEEP and not has_area):
                break
    if not kept:
        raise ValueError("no box was drawn")
    return kept
