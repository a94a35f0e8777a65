"""Puts a sequence's frames where the toolkit can read them."""

import filecmp
import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from structrack.media.folders import list_images
from structrack.media.images import AS_STORED, encode_image, read_image
from structrack.media.sources import VideoFile
from structrack.media.tiff_stacks import is_tiff, refuse_stack
from structrack_core.arrays import Array
from structrack_core.imaging.levels import Stretch

LINKABLE = {".jpg": ".jpg", ".jpeg": ".jpg", ".png": ".png"}  # all that the toolkit takes

Content = Path | bytes  # a user's file that serves as it is, or a new file's bytes


def add_frames(folder: Path, frames: list[Path] | Path) -> str:
    """Link the frames where the toolkit can read them as they are. Returns their suffix."""
    suffix, contents = _as_files(frames)
    if isinstance(frames, list):
        *names, following = (f"{number + 1:08d}{suffix}" for number in range(len(frames) + 1))
        source = frames[0].parent.resolve()
        is_ready = names == [frame.name for frame in frames] and not (source / following).exists()
        if is_ready and _link(folder, source):  # one link, where LaSOT would take millions
            return suffix
    folder.mkdir()
    for number, content in enumerate(contents, start=1):
        file = folder / f"{number:08d}{suffix}"
        if isinstance(content, bytes):
            file.write_bytes(content)
        elif not _link(file, content.parent.resolve() / content.name):
            shutil.copyfile(content, file)
    return suffix


def holds_frames(folder: Path, frames: list[Path] | Path) -> bool:
    """Whether the folder has just the pictures that `add_frames` would put there."""
    stored = list_images(folder) if folder.is_dir() else []
    pairs = itertools.zip_longest(stored, _as_files(frames)[1])
    return all(file and content and _is_same(file, content) for file, content in pairs)


def _as_files(frames: list[Path] | Path) -> tuple[str, Iterator[Content]]:
    """The stored frames' suffix, and what each holds."""
    if isinstance(frames, Path):
        images = (frame.image for frame in VideoFile(frames).frames())
        first = next(images)
        suffix = ".jpg" if first.dtype == np.uint8 and not is_tiff(frames) else ".png"
        stretch = Stretch(first)
        return suffix, (_encoded(suffix, i, stretch) for i in itertools.chain([first], images))
    refuse_stack(frames[0])
    stretch = Stretch(read_image(frames[0]))  # the toolkit reads this one without any check
    suffix = LINKABLE.get(frames[0].suffix.lower(), ".png")
    return suffix, (
        frame
        if LINKABLE.get(frame.suffix.lower()) == suffix
        else _encoded(suffix, read_image(frame), stretch)
        for frame in frames
    )


def _encoded(suffix: str, image: Array, stretch: Stretch) -> bytes:
    """PNG keeps 16-bit values; other numbers are stored as the trackers would see them."""
    is_storable = suffix == ".png" and image.dtype == np.uint16
    return encode_image(suffix, image if is_storable else stretch(image))


def _is_same(file: Path, content: Content) -> bool:
    if not file.exists():  # a link to frames that have gone
        return False
    if isinstance(content, Path):
        return file.samefile(content) or filecmp.cmp(file, content, shallow=False)
    stored = file.read_bytes()
    if stored == content:
        return True
    flags = AS_STORED | cv2.IMREAD_COLOR  # another encoder may have packed the same pixels
    wanted = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    return wanted is not None and np.array_equal(read_image(file, flags), wanted)


def _link(link: Path, target: Path) -> bool:
    try:
        link.symlink_to(target, target.is_dir())
    except OSError:  # a file system, or a Windows account, without links
        return False
    return True
