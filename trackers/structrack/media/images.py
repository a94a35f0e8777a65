"""Reading and writing image files."""

import io
from functools import lru_cache
from pathlib import Path

import cv2
import imagesize  # type: ignore[import-untyped]
import numpy as np

from structrack_core.arrays import Array
from structrack_core.geometry import Size

MAX_PIXELS = 2**27  # 134 megapixels, four times 8K
HEAD_BYTES = 256  # holds the size, unless metadata comes first
AS_STORED = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR  # but upright, and without alpha


def check_pixel_limit(path: str | Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(f"{path}: {width}x{height} is over the limit of {MAX_PIXELS:,} pixels")


def _stated_size(data: bytes) -> Size | None:
    width, height = imagesize.get(io.BytesIO(data), exif_rotation=False)
    return (width, height) if min(width, height) > 0 else None


_size_in_head = lru_cache(maxsize=1)(_stated_size)  # a sequence's frames begin alike


def read_image(path: str | Path, flags: int = AS_STORED) -> Array:
    """HxW grey or HxWx3 BGR, in the file's own type of number, unless `flags` says otherwise."""
    with io.FileIO(path) as file:
        data = file.readall()
    if not data:
        raise ValueError(f"{path}: the image file is empty")
    width, height = _size_in_head(data[:HEAD_BYTES]) or _stated_size(data) or (0, 0)
    check_pixel_limit(path, width, height)
    # Unlike imread, imdecode refuses a truncated JPEG instead of filling it with grey.
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags) if width > 0 else None
    if image is None:
        raise ValueError(f"{path}: the file is truncated, damaged or not an image")
    return image


def encode_image(suffix: str, image: Array) -> bytes:
    quality = [cv2.IMWRITE_JPEG_QUALITY, 95] if suffix == ".jpg" else []
    return cv2.imencode(suffix, image, quality)[1].tobytes()


def write_image(path: Path, image: Array) -> None:
    path.write_bytes(encode_image(path.suffix, image))
