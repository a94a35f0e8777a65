"""Frames from a video file, a TIFF stack or an image folder, behind one interface."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from structrack.media.folders import find_frames, missing_images
from structrack.media.images import read_image
from structrack.media.tiff_stacks import TiffStack, is_tiff, refuse_stack
from structrack.media.videos.reader import SoundTrack, VideoReader
from structrack_core.arrays import Array

DEFAULT_FPS = 30.0


class Frame(NamedTuple):
    number: int  # from 1
    image: Array  # HxW grey or HxWx3 BGR; uint8, unless the source holds more
    time: float = 0.0  # seconds from the source's first frame


class Playback(NamedTuple):
    """What a player needs beside the frames."""

    fps: float = DEFAULT_FPS
    pixel_aspect: Fraction = Fraction(1)  # a pixel's width over its height
    sound: SoundTrack | None = None


class ImageFolder:
    fps = DEFAULT_FPS
    playback = Playback()

    def __init__(self, path: Path) -> None:
        self.files = find_frames(path)
        if not self.files:
            raise ValueError(f"{path} holds no images")
        refuse_stack(self.files[0])
        self.length = len(self.files)

    def frames(self, first: int = 1, last: int | None = None) -> Iterator[Frame]:
        missing = missing_images(self.files)
        for number, file in enumerate(self.files[first - 1 : last], start=first):
            if number > first and file in missing:
                raise ValueError(f"{missing[file]} is missing; restore it or renumber the frames")
            yield Frame(number, read_image(file), (number - 1) / self.fps)


class VideoFile:
    """Gives every frame that a player shows once, whatever its duration, and turned as shown."""

    def __init__(self, path: Path) -> None:
        self._reader = reader = TiffStack(path) if is_tiff(path) else VideoReader(path)
        self.fps = reader.fps or DEFAULT_FPS
        self.length = reader.length  # for a video, the container's estimate; 0 if it has none
        self.playback = Playback(self.fps)
        if isinstance(reader, VideoReader):
            self.playback = Playback(self.fps, reader.pixel_aspect, reader.sound)

    def frames(self, first: int = 1, last: int | None = None) -> Iterator[Frame]:
        """Raises ValueError on reaching a place where frames are lost."""
        pictures = self._reader.pictures(first - 1, 1 / self.fps)
        numbers = itertools.count(first) if last is None else range(first, last + 1)
        for number, (image, time) in zip(numbers, pictures, strict=False):
            yield Frame(number, image, time)


def open_source(path: Path) -> ImageFolder | VideoFile:
    return ImageFolder(path) if path.is_dir() else VideoFile(path)
