"""Mask images: one painted object, or several by number or colour, as DAVIS has them."""

from collections.abc import Collection
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from structrack.media.tracks import Annotations, Clip, Track
from structrack.regions import Region
from structrack_core.arrays import Array
from structrack_core.imaging.masks import MaskPatch

WHITE = 255  # the label of a painted mask
VOID = -1  # pixels that the labeller left undecided
COLOUR = (
    1 << 24
)  # marks a label that is a colour: blue, green and red follow, so DAVIS's sort right
VOID_COLOUR = COLOUR | 0xC0E0E0  # entry 255 of the palette of PASCAL VOC and DAVIS
SMALL_LABEL = 32  # greys up to this are numbers, since nobody paints with them
FEW_LABELS = 8


def read_masks(files: dict[int, Path], clip: Clip, merge: bool = False) -> Annotations:
    """The files by frame; an object that is missing from one is absent there.

    `merge` makes all objects one.
    """
    found = {frame: _objects(file, clip, merge) for frame, file in files.items()}
    labels = _without_void({label for objects in found.values() for label in objects})
    if not labels:
        raise ValueError("the mask is empty")
    tracks = {}
    for number, label in enumerate(labels, start=1):
        name = str(label if 0 < label < COLOUR and len(labels) > 1 else number)
        tracks[name] = Track({frame: found[frame].get(label) for frame in sorted(found)})
    return Annotations(tracks)


def _without_void(labels: Collection[int]) -> list[int]:
    """255 is void beside numbered objects, and the object in a mask of black and white."""
    objects = sorted(set(labels) - {VOID}) or sorted(labels)
    if WHITE in objects and objects[0] <= SMALL_LABEL and WHITE - 1 not in objects:
        objects.remove(WHITE)
    return objects


def _objects(file: Path, clip: Clip, merge: bool) -> dict[int, Region]:
    labels = _read_labels(file, clip)
    values = np.unique(labels[labels != 0]).tolist()
    if merge:
        labels, values = np.isin(labels, _without_void(values)), values and [1]
    masks = {value: (labels == value).view(np.uint8) for value in values}
    return {key: Region.from_mask(MaskPatch(mask, 0, 0).trimmed()) for key, mask in masks.items()}


def _read_labels(file: Path, clip: Clip) -> Array:
    """HxW, 0 on the background. Pillow reads it, since OpenCV hides a palette's numbers."""
    with file.open("rb") as stream:
        try:
            picture = Image.open(stream)
            if picture.width * picture.height != clip.size[0] * clip.size[1]:  # before decoding
                clip.check_size("the mask is", picture.size)
            upright = ImageOps.exif_transpose(picture)
        except (OSError, SyntaxError, Image.DecompressionBombError):
            raise ValueError(f"{file.name} is truncated, damaged or not an image") from None
    clip.check_size("the mask is", upright.size)
    if picture.format == "JPEG":  # compression leaves specks round the object
        grey = np.asarray(upright.convert("L"))
        return np.where(grey > grey.max() / 2, WHITE, 0)
    labels = _palette_labels(upright) if upright.mode == "P" else _plain_labels(upright)
    return np.where(labels, WHITE, 0) if _is_shaded(labels, upright.mode == "P") else labels


def _palette_labels(picture: Image.Image) -> Array:
    indices = np.asarray(picture)
    colours = np.asarray(picture.convert("RGBA"))
    blank = (colours[..., 3] == 0) | (colours.view(np.uint32)[..., 0] << 8 == 0)  # or black
    labels = np.where(indices == 255, VOID, indices.astype(np.int32))
    if blank.any() and not blank[indices == 0].all():  # an editor has reordered the palette
        return np.where(blank, 0, indices.astype(np.int32) + 1)
    return labels


def _plain_labels(picture: Image.Image) -> Array:
    if picture.mode in ("I", "I;16", "I;16B", "F"):
        values = np.asarray(picture)
        return values.astype(np.int32) if not (values % 1).any() else (values > 0.5) * WHITE
    red, green, blue, alpha = np.asarray(picture.convert("RGBA"), np.int32).transpose(2, 0, 1)
    if not alpha.all():  # a cut-out
        return np.where(alpha, WHITE, 0)
    if np.array_equal(red, green) and np.array_equal(red, blue):
        return np.ascontiguousarray(red)
    colours = COLOUR | blue << 16 | green << 8 | red
    return np.select([colours == COLOUR, colours == VOID_COLOUR], [0, VOID], colours)


def _is_shaded(labels: Array, has_palette: bool) -> bool:
    """Whether the values are a soft edge's or a photograph's: most then fill no 3x3 pixels."""
    values = np.unique(labels[labels > 0])
    values = values[values != WHITE]
    if len(values) <= FEW_LABELS and (has_palette or not (values > SMALL_LABEL).any()):
        return False
    steps = cv2.morphologyEx(labels.astype(np.float64), cv2.MORPH_GRADIENT, np.ones((3, 3)))
    return bool(np.isin(values, labels[steps == 0]).mean() <= 0.5)
