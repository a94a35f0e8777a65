"""The first regions: from typed numbers, mask images, annotation files or the mouse."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import cv2

from structrack.media.alignment import read_aligned
from structrack.media.annotations import read_annotations
from structrack.media.folders import FRAME_FOLDERS
from structrack.media.images import read_mask
from structrack.media.run_lengths import EncodedMask
from structrack.media.sources import ImageFolder, VideoFile
from structrack.shapes import Shape, as_region
from structrack_core.arrays import Array
from structrack_core.geometry import Box, Size, size_of

LARGEST_WINDOW = (1600, 900)


@dataclass
class Starts:
    """Each shape and file gives one target, in this order."""

    shapes: list[Shape]
    masks: list[Path]
    annotations: list[Path]
    row: int | None = None  # of the annotation files, from 1, in place of the first frame's

    def __len__(self) -> int:
        return len(self.shapes) + len(self.masks) + len(self.annotations)

    def annotated_frames(self, source: ImageFolder | VideoFile) -> range | None:
        """The numbers of the frames that the annotation rows describe, where that can be known."""
        if self.row or not self.annotations or isinstance(source, VideoFile):
            return None
        folder = source.files[0].absolute().parent
        name = folder.parent.name if folder.name in FRAME_FOLDERS else folder.name
        for file in self.annotations:
            indices, _ = read_aligned(file, name, source.length, "choose a row with --row")
        return range(indices.start + 1, indices.stop + 1)

    def regions(self, image: Array, row: int) -> list[Box | Array]:
        """The regions as `init` takes them; the user draws them if none was given."""
        size = size_of(image)
        shapes = [
            *self.shapes,
            *(_mask(path, size) for path in self.masks),
            *(_annotation(file, self.row or row) for file in self.annotations),
        ]
        return [as_region(shape, size) for shape in shapes or _drawn(image)]


def _mask(path: Path, frame_size: Size) -> Array:
    mask = read_mask(path)
    if mask.shape[::-1] != frame_size:
        sizes = (*mask.shape[::-1], *frame_size)
        raise ValueError("{}: the mask is {}x{}, but the frames are {}x{}".format(path, *sizes))
    return mask


def _annotation(file: Path, row: int) -> Shape:
    """The region in this row, from 1."""
    rows = read_annotations(file)
    if not 1 <= row <= len(rows):
        raise ValueError(f"{file} has no row {row}; it has {len(rows)}. Choose one with --row")
    found = rows[row - 1]
    if found is None:
        raise ValueError(f"{file}: the target is absent, or its box empty, in row {row}")
    return found.decode() if isinstance(found, EncodedMask) else found


def _drawn(image: Array) -> list[Shape]:
    """Boxes that the user draws in a window."""
    if sys.platform == "linux" and not (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
        raise ValueError(
            "no first region, and no display to draw one on; "
            "give --box, --polygon, --mask or --annotation"
        )
    scale = min(1, LARGEST_WINDOW[0] / image.shape[1], LARGEST_WINDOW[1] / image.shape[0])
    shown = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    title = "Drag a box and press Enter; press Enter again, or Esc, to track"
    boxes: list[Shape] = []
    while True:
        x, y, width, height = cv2.selectROI(title, shown, showCrosshair=False, printNotice=False)
        if not (width and height):
            break
        boxes.append((x / scale, y / scale, width / scale, height / scale))
        cv2.rectangle(shown, (x, y), (x + width, y + height), (60, 220, 60), 2)
    cv2.destroyAllWindows()
    if not boxes:
        raise ValueError("no box was drawn")
    return boxes
