"""Puts a sequence's frames where the toolkit can read them."""

import shutil
from pathlib import Path

from structrack.media.images import read_image, write_image
from structrack.media.sources import VideoFile

LINKABLE = {".jpg": ".jpg", ".jpeg": ".jpg", ".png": ".png"}  # all that the toolkit takes


def add_frames(folder: Path, frames: list[Path] | Path) -> str:
    """Link the frames where the toolkit can read them as they are. Returns their suffix."""
    if isinstance(frames, Path):
        folder.mkdir()
        for number, image, _ in VideoFile(frames).frames():
            write_image(folder / f"{number:08d}.jpg", image)
        return ".jpg"
    read_image(frames[0])  # the toolkit reads this one without any check
    suffix = LINKABLE.get(frames[0].suffix.lower(), ".png")
    *names, following = (f"{number + 1:08d}{suffix}" for number in range(len(frames) + 1))
    source = frames[0].parent.resolve()
    is_ready = names == [frame.name for frame in frames] and not (source / following).exists()
    if is_ready and _link(folder, source):  # one link, where LaSOT would take millions
        return suffix
    folder.mkdir()
    for name, frame in zip(names, frames, strict=True):
        if LINKABLE.get(frame.suffix.lower()) != suffix:
            write_image(folder / name, read_image(frame))
        elif not _link(folder / name, source / frame.name):
            shutil.copyfile(frame, folder / name)
    return suffix


def _link(link: Path, target: Path) -> bool:
    try:
        link.symlink_to(target, target.is_dir())
    except OSError:  # a file system, or a Windows account, without links
        return False
    return True
