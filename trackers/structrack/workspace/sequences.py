"""Writes sequences into a workspace, as the toolkit reads them."""

import hashlib
import re
import shutil
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from vot.dataset import load_sequence

from structrack.media.annotations import format_annotation
from structrack.media.images import read_image, write_image
from structrack.media.video import VideoFile
from structrack.workspace.config import replace_text
from structrack.workspace.layouts import ONLY_OBJECT, Sequence
from structrack.workspace.stacks import StackFile

ANCHOR_SPACING = 50  # frames, as in VOT2020
LINKABLE = {".jpg": ".jpg", ".jpeg": ".jpg", ".png": ".png"}  # all that the toolkit takes


def plain_name(name: str) -> str:
    """A name that is safe as a folder, in the toolkit's patterns and in TraX messages."""
    decomposed = unicodedata.normalize("NFKD", name)
    letters = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    plain = re.sub(r"[^A-Za-z0-9_.-]+", "_", letters).strip("_.-")[:80]
    if letters.isascii() and plain and plain != "list.txt":
        return plain
    digest = hashlib.sha256(name.encode(errors="surrogateescape")).hexdigest()[:8]
    return f"{plain or 'sequence'}-{digest}"  # keeps names in other scripts apart


def listed(folder: Path) -> list[str]:
    """The names in the folder's list.txt."""
    if not (folder / "list.txt").exists():
        return []
    lines = (folder / "list.txt").read_text(encoding="utf-8-sig").splitlines()
    return [line.strip() for line in lines if line.strip()]


def check_sequences(sequences: Collection[Sequence], stack: StackFile) -> None:
    """Refuse now what would stop the toolkit in the middle of a run."""
    for name, count in Counter(plain_name(sequence.name) for sequence in sequences).items():
        if count > 1:
            raise ValueError(f"two sequences would be called {name}; import one with --name")
    for sequence in sequences:
        _check_sequence(sequence, stack)


def _check_sequence(sequence: Sequence, stack: StackFile) -> None:
    objects = [rows for name, rows in sequence.objects.items() if not name.startswith("_")]
    if any(rows[0] is None for rows in objects):
        raise ValueError(f"{sequence.name}: a target is absent in the first frame")
    if len(objects) > 1 and not stack.multiobject:
        raise ValueError(f"{sequence.name} has {len(objects)} objects; use the stack multiobject")
    if stack.has("supervised") and any(len(rows) == 1 or _has_gaps(rows) for rows in objects):
        raise ValueError(
            f"{sequence.name} has frames without a target, where a supervised run cannot restart; "
            "use the stack longterm, unsupervised or multistart"
        )


def _has_gaps(rows: Iterable[object]) -> bool:
    return any(row is None for row in rows)


def add_sequence(folder: Path, sequence: Sequence, stack: StackFile) -> str:
    """Lay the sequence out under the folder and list it. Returns its name there.

    Adding the same sequence again changes nothing; another one of that name is refused.
    """
    name = plain_name(sequence.name)
    files = _annotation_files(sequence, stack)
    target = folder / name
    if target.exists():
        if not all((target / file).is_file() for file in files) or any(
            (target / file).read_text() != text for file, text in files.items()
        ):
            raise ValueError(f"{target} already holds another sequence; give this one a --name")
    else:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".importing-") as scratch:
            partial = Path(scratch) / name
            partial.mkdir()
            suffix = _add_frames(partial / "color", sequence.frames)
            files["sequence"] = (
                f"channels.color=color/%08d{suffix}\nformat=default\n"
                f"fps={max(round(sequence.fps), 1)}\nname={name}\n"
            )
            for file, text in files.items():
                (partial / file).write_text(text)
            for values in sequence.values:
                shutil.copyfile(values, partial / f"{plain_name(values.stem)}.value")
            partial.rename(target)
    if name not in (names := listed(folder)):
        replace_text(folder / "list.txt", _lines([*names, name]))
    return name


def _lines(items: Iterable[object]) -> str:
    return "".join(f"{item}\n" for item in items)


def _annotation_files(sequence: Sequence, stack: StackFile) -> dict[str, str]:
    # VOTS's measures know an absent target by an empty region, VOT-LT's by NaN.
    absent = "0,0,0,0" if stack.multiobject else format_annotation(None)
    files = {}
    for name, rows in sequence.objects.items():
        label = "" if name == ONLY_OBJECT else "_" * (1 + name.startswith("_")) + plain_name(name)
        lines = (absent if row is None else format_annotation(row) for row in rows)
        files[f"groundtruth{label}.txt"] = _lines(lines)
    for tag, flags in sequence.tags.items():
        files[f"{plain_name(tag)}.tag"] = _lines(map(int, flags))
    return files


def _add_frames(folder: Path, frames: list[Path] | Path) -> str:
    """Link the frames where the toolkit can read them as they are. Returns their suffix."""
    if isinstance(frames, Path):
        folder.mkdir()
        for number, image in VideoFile(frames).frames():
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


def add_anchors(folder: Path) -> None:
    """Give a sequence multistart anchors, unless it has them.

    They lie every 50 frames and on the last, move on to a frame that shows the target, and point
    towards the longer part of the sequence.
    """
    if (folder / "anchor.value").exists():
        return
    truth = load_sequence(str(folder)).groundtruth()
    visible = [index for index, region in enumerate(truth) if not region.is_empty()]
    anchors = [0] * len(truth)
    for start in [*range(0, len(truth), ANCHOR_SPACING), len(truth) - 1]:
        frame = next((index for index in visible if index >= start), visible[-1])
        anchors[frame] = 1 if frame < len(truth) / 2 else -1
    replace_text(folder / "anchor.value", _lines(anchors))
