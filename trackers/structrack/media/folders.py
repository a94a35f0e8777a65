"""Finds a sequence's frames among the files of a folder."""

import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from natsort import natsort_keygen, ns

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
FRAME_FOLDERS = ("color", "img")  # where VOT, OTB and LaSOT keep a sequence's frames
NUMBER = re.compile(r"([0-9]+)(?:\.([0-9]+))?")

_natural = natsort_keygen(alg=ns.IGNORECASE)


def natural_order(path: Path) -> Any:
    """A sort key that puts 2.jpg before 10.jpg."""
    return _natural(path.stem)


def _frame_order(frames: list[Path]) -> Callable[[Path], Any]:
    """Puts 1.25 before 1.5, unless a name such as 1.10 shows that the second part is a count."""
    by_frame = [[found[1] for found in NUMBER.findall(frame.stem)] for frame in frames]
    fractions = set(itertools.chain.from_iterable(by_frame))
    is_even = len({tuple(map(len, each)) for each in by_frame}) <= 1
    if is_even or any(len(digits) > 1 and digits[-1] == "0" for digits in fractions):
        return natural_order
    width = max(map(len, fractions))
    return lambda path: _natural(NUMBER.sub(lambda n: f"{n[1]}.{n[2] or '':0<{width}}", path.stem))


def list_images(folder: Path) -> list[Path]:
    """The folder's frames in numeric order, without hidden files and other strays.

    Frames share one name apart from its numbers, so a cover.jpg or mask.png among them is a stray.
    """
    families: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith("."):
            families.setdefault(NUMBER.sub("#", path.stem.lower()), []).append(path)
    series = [paths for paths in families.values() if len(paths) > 1]
    if len(series) > 1:
        raise _two_series(series[0][0], series[1][0])
    frames = series[0] if series else [paths[0] for paths in families.values()]
    order = _frame_order(frames)
    frames.sort(key=order)
    for first, second in itertools.pairwise(frames):
        if order(first) == order(second):  # 1.jpg and its mask, 1.png
            raise _two_series(first, second)
    return frames


def _two_series(first: Path, second: Path) -> ValueError:
    return ValueError(
        f"{first.parent} holds more than one series of images ({first.name} and {second.name}); "
        "move the frames into a folder of their own"
    )


def missing_images(frames: list[Path]) -> dict[Path, Path]:
    """For each frame that follows a gap in the numbering, the first file of that gap.

    Frames that are not mostly consecutive, such as every tenth or timestamped ones, have no gaps.
    """
    if _frame_order(frames) is not natural_order:
        return {}
    numbered = [(frame, re.search(r"[0-9]+(?=[^0-9]*$)", frame.stem)) for frame in frames]
    gaps = {}
    for (before, digits), (after, later) in itertools.pairwise(numbered):
        if digits and later and int(later[0]) > int(digits[0]) + 1:
            expected = str(int(digits[0]) + 1).zfill(len(digits[0]))
            stem = before.stem[: digits.start()] + expected + before.stem[digits.end() :]
            gaps[after] = before.with_name(stem + before.suffix)
    return gaps if len(gaps) <= len(frames) / 4 else {}


def find_frames(folder: Path) -> list[Path]:
    """The frames of a sequence folder, in it or in its usual subfolder."""
    subfolders = (folder / name for name in FRAME_FOLDERS)
    return list_images(next((path for path in subfolders if path.is_dir()), folder))
