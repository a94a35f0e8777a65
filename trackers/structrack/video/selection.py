"""The window in which the user draws first boxes."""

import os
import sys
from contextlib import suppress

import cv2

from structrack.regions import Region
from structrack_core.arrays import Array, Image
from structrack_core.imaging.levels import Stretch

LARGEST_WINDOW = (1600, 900)
TITLE = "Drag a box and press Enter; press Enter again, or Esc, to track"
ENTER, ESCAPE, UNDO = (10, 13, ord(" ")), 27, ord("c")
POLL_MILLISECONDS = 20
KEPT, DRAGGED = (60, 220, 60), (255, 140, 40)  # BGR

Corners = tuple[tuple[int, int], tuple[int, int]]  # opposite ones, in the window's pixels


def draw_boxes(image: Array) -> list[Region]:
    """Boxes that the user draws in a window."""
    if sys.platform == "linux" and not os.getenv("DISPLAY"):  # OpenCV's Qt has no Wayland plug-in
        raise ValueError(
            "no first region, and no display to draw one on; "
            "give --box, --polygon, --mask or --annotation"
        )
    scale = min(1, LARGEST_WINDOW[0] / image.shape[1], LARGEST_WINDOW[1] / image.shape[0])
    picture = Stretch(image).bgr(image)
    shown = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    try:
        drawn = _Window(shown).ask()
    finally:
        cv2.destroyAllWindows()
    if not drawn:
        raise ValueError("no box was drawn")
    boxes = [(min(x, u), min(y, v), abs(u - x), abs(v - y)) for (x, y), (u, v) in drawn]
    return [Region.from_box([number / scale for number in box]) for box in boxes]


class _Window:
    """In place of `cv2.selectROI`, which waits for a key even once its window has gone."""

    def __init__(self, picture: Image) -> None:
        self._picture = picture
        self._dragged: Corners | None = None
        self._is_dragging = False

    def ask(self) -> list[Corners]:
        cv2.namedWindow(TITLE, cv2.WINDOW_AUTOSIZE | cv2.WINDOW_GUI_NORMAL)
        cv2.setMouseCallback(TITLE, self._follow_mouse)
        kept: list[Corners] = []
        while True:
            key = self._show()
            if key not in (*ENTER, ESCAPE, UNDO):
                continue
            box, self._dragged, self._is_dragging = self._dragged, None, False
            has_area = box and box[0][0] != box[1][0] and box[0][1] != box[1][1]
            if box and has_area and key != UNDO:
                kept.append(box)
                cv2.rectangle(self._picture, *box, KEPT, 2)
            if key == ESCAPE or (key in ENTER and not has_area):
                return kept

    def _show(self) -> int:
        """The key that was pressed in the next moment, or -1."""
        shown = self._picture.copy()
        if self._dragged:
            cv2.rectangle(shown, *self._dragged, DRAGGED, 2)
        cv2.imshow(TITLE, shown)
        key = cv2.waitKey(POLL_MILLISECONDS)
        with suppress(cv2.error):  # some systems raise once the window has gone
            if cv2.getWindowProperty(TITLE, cv2.WND_PROP_VISIBLE) >= 1:
                return key
        raise ValueError("the window was closed, so nothing was tracked")

    def _follow_mouse(self, event: int, x: int, y: int, *_: object) -> None:
        height, width = self._picture.shape[:2]
        point = min(max(x, 0), width), min(max(y, 0), height)
        if event == cv2.EVENT_LBUTTONDOWN:
            self._dragged, self._is_dragging = (point, point), True
        elif self._dragged and self._is_dragging:
            self._dragged = self._dragged[0], point
            self._is_dragging = event != cv2.EVENT_LBUTTONUP
