"""The file of `--render`."""

from pathlib import Path

import cv2

from structrack_core.arrays import Array
from structrack_core.geometry import size_of

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}


def check_video_path(path: Path) -> None:
    if path.suffix.lower() not in CODECS:
        raise ValueError(f"{path}: a rendered video's suffix is one of {', '.join(CODECS)}")


def open_video(path: Path, fps: float, first: Array) -> cv2.VideoWriter:
    codec = cv2.VideoWriter.fourcc(*CODECS[path.suffix.lower()])
    size = size_of(first)
    # MPEG-4 cannot store the long fractions that a variable frame rate averages to.
    writer = cv2.VideoWriter(str(path.absolute()), cv2.CAP_FFMPEG, codec, round(fps, 2), size)
    if not writer.isOpened():
        raise ValueError(f"{path}: cannot write a {size[0]}x{size[1]} video there")
    return writer
