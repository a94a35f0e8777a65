"""OTB: NAME/img/ and NAME/groundtruth_rect.txt, or .1.txt and .2.txt for two targets."""

from collections.abc import Iterator

from structrack.vot.datasets.base import ONLY_OBJECT, Dataset, Sequence
from structrack.vot.datasets.groundtruth import filled, read_folder
from structrack.vot.datasets.otb_attributes import otb_attributes

PATTERN = "groundtruth_rect*.txt"


class Otb(Dataset):
    title = "OTB"

    def is_here(self) -> bool:
        return any(self.path.glob(PATTERN))

    def sequences(self) -> Iterator[Sequence]:
        files = filled(self.path, PATTERN)
        for file in files:
            sequence = read_folder(self.path, {ONLY_OBJECT: file})
            sequence.name += "".join(file.suffixes[:-1]).replace(".", "-") * (len(files) > 1)
            yield sequence.tagged(otb_attributes(sequence.name))
