"""Frames from a video file or an image folder, behind one interface."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2

from structrack.media.folders import find_frames, missing_images
from structrack.media.images import check_pixel_limit, read_image
from structrack_core.arrays import Array

DEFAULT_FPS = 30.0


class Frame(NamedTuple):
    number: int  # from 1
    image: Array
    time: float = 0.0  # seconds from the source's first frame


class ImageFolder:
    fps = DEFAULT_FPS

    def __init__(self, path: Path) -> None:
        self.files = find_frames(path)
        if not self.files:
            raise ValueError(f"{path} holds no images")
        self.length = len(self.files)

    def frames(self, first: int = 1, last: int | None = None) -> Iterator[Frame]:
        missing = missing_images(self.files)
        for number, file in enumerate(self.files[first - 1 : last], start=first):
            if number > first and file in missing:
                raise ValueError(f"{missing[file]} is missing; restore it or renumber the frames")
            yield Frame(number, read_image(file), (number - 1) / self.fps)


class VideoFile:
    """Gives every stored frame once, whatever its duration, turned as a player shows it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.open("rb").close()  # the system's own words for a missing or unreadable file
        # An absolute path cannot be taken for a URL.
        self._capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
        get = self._capture.get
        is_text = get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"ansi")  # FFmpeg plays text
        if not self._capture.isOpened() or is_text:
            raise ValueError(f"{path}: the file is truncated, damaged or not a video")
        width, height = get(cv2.CAP_PROP_FRAME_WIDTH), get(cv2.CAP_PROP_FRAME_HEIGHT)
        check_pixel_limit(path, int(width), int(height))
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        self.fps = get(cv2.CAP_PROP_FPS) if 0 < get(cv2.CAP_PROP_FPS) <= 1000 else DEFAULT_FPS
        self.length = max(int(get(cv2.CAP_PROP_FRAME_COUNT)), 0)  # the container's estimate

    def frames(self, first: int = 1, last: int | None = None) -> Iterator[Frame]:
        """Can be read once. Frames before `first` are decoded, since seeking is not exact."""
        try:
            for number in itertools.islice(itertools.count(1), last):
                if not self._capture.grab():
                    self._check_end(number)
                    return
                if number >= first:
                    yield Frame(number, self._capture.retrieve()[1], (number - 1) / self.fps)
        finally:
            self._capture.release()

    def _check_end(self, number: int) -> None:
        """The decoder stops alike at the end and at damage; only after damage is there more."""
        if number == 1 or any(self._capture.grab() for _ in range(100)):
            raise ValueError(f"{self._path}: frame {number} cannot be decoded")


def open_source(path: Path) -> ImageFolder | VideoFile:
    return ImageFolder(path) if path.is_dir() else VideoFile(path)
