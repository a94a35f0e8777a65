"""TC-128: NAME/img/, with NAME_gt.txt for the range of frames that NAME_frames.txt gives."""

from collections.abc import Iterator

from structrack.media.annotations import read_annotations
from structrack.vot.datasets.base import (
    ONLY_OBJECT,
    Dataset,
    Sequence,
    files_in,
    images_between,
    words_in,
)


class Tc128(Dataset):
    title = "TC-128"

    def is_here(self) -> bool:
        return bool(files_in(self.path, "*_gt.txt") and files_in(self.path, "*_frames.txt"))

    def sequences(self) -> Iterator[Sequence]:
        truth, limits = (files_in(self.path, f"*_{kind}.txt")[0] for kind in ("gt", "frames"))
        ends = words_in(limits)
        if len(ends) != 2 or not all(end.isdecimal() for end in ends):
            raise ValueError(f"{limits} should hold the first and last frame")
        frames, rows = images_between(self.path / "img", *map(int, ends)), read_annotations(truth)
        if len(rows) != len(frames):
            raise ValueError(f"{truth} has {len(rows)} rows for {len(frames)} frames")
        attributes = (word for file in files_in(self.path, "*_att.txt") for word in words_in(file))
        yield Sequence(self.path.name, frames, {ONLY_OBJECT: rows}).tagged(attributes)
