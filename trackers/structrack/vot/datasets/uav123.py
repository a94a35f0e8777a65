"""UAV123: data_seq/SET/VIDEO/ and anno/SET/NAME.txt, where a name may be a part of a video."""

from collections.abc import Iterator
from pathlib import Path

from structrack.media.annotations import read_annotations
from structrack.vot.datasets.base import (
    ONLY_OBJECT,
    Dataset,
    Sequence,
    files_in,
    images_between,
    words_in,
)

# The first frames of the parts VIDEO_1, VIDEO_2, ... at 30 frames a second. Most parts end on the
# next one's first frame, but bird1 and uav1 leave gaps, so each is as long as its annotations.
PARTS = {
    "bird1": (1, 775, 1573),
    "car1": (1, 751, 1627),
    "car6": (1, 487, 1807, 2953, 3925),
    "car8": (1, 1357),
    "car16": (1, 415),
    "group1": (1, 1333, 2515, 3925),
    "group2": (1, 907, 1771),
    "group3": (1, 1567, 2827, 4369),
    "person2": (1, 1189),
    "person4": (1, 1501),
    "person5": (1, 877),
    "person7": (1, 1249),
    "person8": (1, 1075),
    "person12": (1, 601),
    "person14": (1, 847, 1813),
    "person17": (1, 1501),
    "person19": (1, 1243, 2791),
    "truck4": (1, 577),
    "uav1": (1, 1555, 2473),
}
STARTS = {
    f"{video}_{part}": (video, first)
    for video, firsts in PARTS.items()
    for part, first in enumerate(firsts, start=1)
}
# The set's folder under data_seq, and which of the video's frames it keeps.
SETS = {"UAV123": ("UAV123", 1), "UAV123_10fps": ("UAV123_10fps", 3), "UAV20L": ("UAV123", 1)}
ATTRIBUTES = ("SV", "ARC", "LR", "FM", "FOC", "POC", "OV", "BC", "IV", "VC", "CM", "SOB")


class Uav123(Dataset):
    """The download's folder gives its main set; anno/UAV20L gives the 20 uncut videos."""

    title = "UAV123"

    def is_here(self) -> bool:
        return self._annotations() is not None

    def sequences(self) -> Iterator[Sequence]:
        folder = self._annotations() or self.path
        images, step = SETS[folder.name]
        for file in files_in(folder, "*.txt"):
            video, start = STARTS.get(file.stem, (file.stem, 1))
            rows, first = read_annotations(file), (start - 1) // step + 1
            location = folder.parents[1] / "data_seq" / images / video
            frames = images_between(location, first, first + len(rows) - 1)
            notes = folder / "att" / file.name
            flags = zip(ATTRIBUTES, words_in(notes) if notes.exists() else (), strict=False)
            sequence = Sequence(file.stem, frames, {ONLY_OBJECT: rows}, 30 / step)
            yield sequence.tagged(name for name, flag in flags if flag == "1")

    def _annotations(self) -> Path | None:
        folders = (self.path, *(self.path / "anno" / name for name in SETS))
        found = (each for each in folders if each.name in SETS and each.parent.name == "anno")
        return next(filter(Path.is_dir, found), None)
