"""SAM 2.1 with its memory, on square crops that follow one target.

Coordinates are in crop pixels, with (0, 0) at the top left corner of the first pixel.
"""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from structrack.models.runtime import Precision
from structrack.models.sam.memory import MemoryBank, check_bank_options
from structrack.models.sam.network import Encoding, Network, Prediction

__all__ = ["Prediction", "Segmenter"]


class Segmenter:
    """Predicts masks of one target; the caller decides which to believe and to remember.

    Crops are uint8 BGR (size, size, 3). The memory holds `memories` frames: the first, the last
    remembered, and every `spacing`-th one remembered before it. `Network` has the other arguments.
    """

    def __init__(
        self,
        provider: str = "cpu",
        threads: int = 1,
        *,
        size: int = 256,
        memories: int = 4,
        spacing: int = 4,
        precision: Precision | None = None,
        export: Path | None = None,
    ) -> None:
        check_bank_options(memories, spacing)  # fail before a download
        self.size = size
        self._memories, self._spacing = memories, spacing
        self._network = Network(provider, threads, size, precision, export)
        self._bank: MemoryBank | None = None
        self._last: tuple[NDArray[np.uint8], Encoding] | None = None  # a crop and its encoding
        self._recalled: Encoding | None = None  # that encoding, given the present memory

    def start(self, crop: NDArray[np.uint8], target: ArrayLike) -> Prediction:
        """Forget everything, and remember `target`: a box (x, y, w, h) or a (size, size) mask.

        A box is remembered as the `best` candidate, and a mask exactly as given. To choose
        another candidate, start again with its mask; the crop is not encoded twice.
        """
        prediction, first = self._network.introduce(self._encode(crop), target)
        self._bank = self._network.new_bank(first, self._memories, self._spacing)
        self._recalled = None
        return prediction

    def predict(self, crop: NDArray[np.uint8], prompt: ArrayLike | None = None) -> Prediction:
        """Find the target, helped by a point (x, y) or a box (x, y, w, h) if one is given.

        The memory does not change. Asking again about the same crop runs only the decoder.
        """
        bank = self._started_bank()
        encoding = self._encode(crop)
        if self._recalled is None:
            self._recalled = self._network.recall(encoding, bank)
        return self._network.prompt(self._recalled, prompt)

    def remember(self, prediction: Prediction, choice: int) -> None:
        """Add candidate `choice` to the memory, as a true view of the target."""
        self._started_bank().add(self._network.memorise(prediction, choice))
        self._recalled = None

    def _started_bank(self) -> MemoryBank:
        if self._bank is None:
            raise RuntimeError("Call start() first.")
        return self._bank

    def _encode(self, crop: NDArray[np.uint8]) -> Encoding:
        if self._last is None or crop.dtype != np.uint8 or not np.array_equal(crop, self._last[0]):
            self._last, self._recalled = (crop.copy(), self._network.encode(crop)), None
        return self._last[1]
