"""A TIFF file whose pages are the frames of a video."""

import itertools
import struct
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import tifffile

from structrack.media.images import AS_STORED, check_pixel_limit
from structrack_core.arrays import Array

BATCH_PIXELS = 2**24  # OpenCV walks from the first page on each call, so pages are read in batches
SECONDS = {"ms": 0.001, "msec": 0.001, "min": 60, "h": 3600, "hr": 3600}  # in ImageJ's other units


def is_tiff(path: Path) -> bool:
    return path.suffix.lower() in (".tif", ".tiff", ".btf")


def refuse_stack(frame: Path) -> None:
    """For a file that is to be one frame of a folder."""
    if is_tiff(frame) and (length := TiffStack(frame).length) > 1:
        raise ValueError(f"{frame} has {length} pages, so it is a video; give it, not its folder")


class TiffStack:
    """tifffile knows what the pages mean; OpenCV decodes them, as it does a folder's TIFF files."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with tifffile.TiffFile(path) as tiff:
                self._read_layout(tiff)
        except (tifffile.TiffFileError, struct.error, IndexError):
            raise ValueError(f"{path}: the file is truncated, damaged or not an image") from None

    def _read_layout(self, tiff: tifffile.TiffFile) -> None:
        series = tiff.series[0]
        pages = [page.aspage() for page in tiff.pages]
        for page in pages:
            check_pixel_limit(self._path, page.imagewidth, page.imagelength)
        self._batch = max(BATCH_PIXELS // max(page.size for page in pages), 1)
        self._wanted = [not (page.is_reduced and page.index) for page in pages]  # no thumbnails
        axes = zip(series.axes, series.shape, strict=True)
        counts = {axis: count for axis, count in axes if axis not in "YXS" and count > 1}
        if len(counts) > 1:
            found = " by ".join(f"{count} {axis}" for axis, count in counts.items())
            raise ValueError(f"{self._path} has {found} pages; save one channel of one plane")
        self._has_one_header = series.is_truncated  # ImageJ's way with more than 4 GB
        notes = tiff.imagej_metadata or {}
        self.length: int = max(sum(self._wanted), notes.get("images", 0), *counts.values())
        interval = notes.get("finterval", 0) * SECONDS.get(notes.get("tunit", ""), 1)
        self.fps: float | None = 1 / interval if interval else notes.get("fps")
        # The last page says that none follows.
        tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
        self._is_cut = any(tiff.filehandle.read(tiff.tiff.offsetsize))

    def pictures(self, skip: int, period: float) -> Iterator[tuple[Array, float]]:
        """Each in the file's own type of number, with its time in seconds."""
        count = skip
        for image in self._mapped(skip) if self._has_one_header else self._decoded(skip):
            yield image, count * period
            count += 1
        if count < self.length or self._is_cut:
            raise ValueError(f"{self._path} is truncated or damaged at frame {count + 1}")

    def _mapped(self, skip: int) -> Iterator[Array]:
        for page in tifffile.memmap(self._path, mode="r")[skip:]:
            yield np.array(page[..., 2::-1] if page.ndim == 3 else page, page.dtype.name)

    def _decoded(self, skip: int) -> Iterator[Array]:
        end = len(self._wanted)
        first = next(
            itertools.islice(itertools.compress(range(end), self._wanted), skip, None), end
        )
        for start in range(first, end, self._batch):
            wanted = self._wanted[start : start + self._batch]
            _, pages = cv2.imreadmulti(str(self._path), start, len(wanted), flags=AS_STORED)
            yield from itertools.compress(pages, wanted)
            if len(pages) < len(wanted):
                return
