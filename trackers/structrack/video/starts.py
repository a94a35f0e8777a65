"""The first regions: from typed numbers, mask images, annotation files or the mouse."""

from dataclasses import dataclass
from pathlib import Path

from structrack.media.alignment import read_aligned
from structrack.media.annotations import read_annotations
from structrack.media.folders import FRAME_FOLDERS
from structrack.media.formats.masks import read_mask
from structrack.media.sources import ImageFolder, VideoFile
from structrack.regions import Region
from structrack.video.selection import draw_boxes
from structrack_core.arrays import Array
from structrack_core.geometry import Size, size_of
from structrack_core.imaging.masks import MaskPatch


@dataclass
class Starts:
    """Each shape and file gives one target, in this order."""

    shapes: list[Region]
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

    def regions(self, image: Array, row: int) -> list[Region]:
        """The user draws them if none was given."""
        size = size_of(image)
        shapes = [
            *self.shapes,
            *(_mask(path, size) for path in self.masks),
            *(_annotation(file, self.row or row) for file in self.annotations),
        ]
        return shapes or draw_boxes(image)


def _mask(path: Path, frame_size: Size) -> Region:
    mask = read_mask(path)
    if mask.shape[::-1] != frame_size:
        sizes = (*mask.shape[::-1], *frame_size)
        raise ValueError("{}: the mask is {}x{}, but the frames are {}x{}".format(path, *sizes))
    return Region.from_mask(MaskPatch(mask, 0, 0).trimmed())


def _annotation(file: Path, row: int) -> Region:
    """The region in this row, from 1."""
    rows = read_annotations(file)
    if not 1 <= row <= len(rows):
        raise ValueError(f"{file} has no row {row}; it has {len(rows)}. Choose one with --row")
    found = rows[row - 1]
    if found is None:
        raise ValueError(f"{file}: the target is absent, or its box empty, in row {row}")
    return found
