"""SAM 2.1 with its memory, on square crops that follow one target.

Coordinates are in crop pixels, with (0, 0) at the top left corner of the first pixel.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from structrack.models.runtime import Floats, normalise, resolve_provider
from structrack.models.sam.graphs import open_graphs
from structrack.models.sam.memory import Memory, MemoryBank, Tokens
from structrack.models.sam.store import export_folder

PADDING, POINT, TOP_LEFT, BOTTOM_RIGHT = -1, 1, 2, 3  # SAM's labels for prompt points
MAX_MEMORIES = 7  # the model has no encoding for more
# SAM trusts its single-mask output if moving the threshold by the margin barely changes the area.
STABILITY_MARGIN, STABLE_AREA_RATIO = 0.05, 0.98


@dataclass(frozen=True, eq=False)
class Prediction:
    """K candidate masks for one crop: three, or four after a box prompt."""

    logits: Floats  # (K, size / 4, size / 4), positive on the target
    ious: Floats  # (K,), the model's estimate of each mask's overlap with the truth
    object_score: float  # a logit, negative when the model finds the target absent
    best: int  # the candidate that SAM itself would take
    pointers: Floats  # (K, 256), for `Segmenter.remember`
    features: Floats  # (1, N, 256), for `Segmenter.remember`

    def crop_logits(self, choice: int) -> Floats:
        """A candidate's logits at the crop's resolution, (size, size)."""
        return np.asarray(cv2.resize(self.logits[choice], None, fx=4, fy=4), np.float32)


class _Encoding(NamedTuple):
    crop: NDArray[np.uint8]
    features: Floats
    stride8: Floats
    stride4: Floats


class Segmenter:
    """Predicts masks of one target; the caller decides which to believe and to remember.

    Crops are uint8 BGR (size, size, 3). The memory holds `memories` frames: the first, the last
    remembered, and every `spacing`-th one remembered before it. `export` is a folder, made for
    the same `size`, to use in place of the cached one.
    """

    def __init__(
        self,
        provider: str = "cpu",
        threads: int = 1,
        *,
        size: int = 256,
        memories: int = 4,
        spacing: int = 4,
        precision: Literal["int8", "float32"] = "int8",
        export: Path | None = None,
    ) -> None:
        provider = resolve_provider(provider)  # fail before an export
        if size % 32 or not 128 <= size <= 1024:
            raise ValueError(f"size must be a multiple of 32 from 128 to 1024, not {size}.")
        if not 2 <= memories <= MAX_MEMORIES:
            raise ValueError(f"memories must be from 2 to {MAX_MEMORIES}, not {memories}.")
        if spacing < 1:
            raise ValueError(f"spacing must be at least 1, not {spacing}.")
        if precision not in ("int8", "float32"):
            raise ValueError(f"precision must be 'int8' or 'float32', not {precision!r}.")
        self.size = size
        self._memories, self._spacing = memories, spacing
        self._graphs = open_graphs(export or export_folder(size), precision, provider, threads)
        self._bank: MemoryBank | None = None
        self._encoding: _Encoding | None = None  # of the last crop
        self._conditioned: Floats | None = None  # that crop's features, given the present memory

    def start(self, crop: NDArray[np.uint8], target: ArrayLike) -> Prediction:
        """Forget everything, and remember `target`: a box (x, y, w, h) or a (size, size) mask.

        A box is remembered as the `best` candidate, and a mask exactly as given. To choose
        another candidate, start again with its mask; the crop is not encoded twice.
        """
        target = np.asarray(target)
        if target.shape == (4,):
            prediction = self._segment_first(crop, target)
            mask = prediction.crop_logits(prediction.best) > 0
        elif target.shape == (self.size, self.size):
            mask = target > 0
            if not mask.any():
                raise ValueError("The first mask is empty.")
            prediction = self._segment_first(crop, cv2.boundingRect(mask.view(np.uint8)))
            prediction = replace(prediction, best=_closest_candidate(prediction, mask))
        else:
            raise ValueError(
                f"target must be a box (x, y, w, h) or a {self.size}x{self.size} mask, "
                f"not an array of shape {target.shape}."
            )
        first = self._encode_memory(prediction, prediction.best, mask.astype(np.float32))
        ages = self._graphs.image_ages, self._graphs.pointer_ages
        self._bank = MemoryBank(first, self._memories, self._spacing, *ages)
        self._conditioned = None
        return prediction

    def predict(self, crop: NDArray[np.uint8], prompt: ArrayLike | None = None) -> Prediction:
        """Find the target, helped by a point (x, y) or a box (x, y, w, h) if one is given.

        The memory does not change. Asking again about the same crop runs only the decoder.
        """
        bank = self._started_bank()
        encoding = self._encode_image(crop)
        if self._conditioned is None:
            keys, values = bank.tokens()
            inputs = {f"keys{layer}": layer_keys for layer, layer_keys in enumerate(keys)}
            inputs |= {"features": encoding.features, "values": values}
            (self._conditioned,) = self._graphs.memory_attention.run(None, inputs)
        return self._decode(encoding, self._conditioned, prompt)

    def remember(self, prediction: Prediction, choice: int) -> None:
        """Add candidate `choice` to the memory, as a true view of the target."""
        bank = self._started_bank()
        probability = 0.5 + 0.5 * np.tanh(0.5 * prediction.crop_logits(choice))  # the sigmoid
        bank.add(self._encode_memory(prediction, choice, probability))
        self._conditioned = None

    def _started_bank(self) -> MemoryBank:
        if self._bank is None:
            raise RuntimeError("Call start() first.")
        return self._bank

    def _segment_first(self, crop: NDArray[np.uint8], box: ArrayLike) -> Prediction:
        encoding = self._encode_image(crop)
        return self._decode(encoding, encoding.features + self._graphs.no_memory, box)

    def _encode_image(self, crop: NDArray[np.uint8]) -> _Encoding:
        shape = (self.size, self.size, 3)
        if crop.dtype != np.uint8 or crop.shape != shape:
            raise ValueError(f"crop must be uint8 {shape}, not {crop.dtype} {crop.shape}.")
        if self._encoding is None or not np.array_equal(crop, self._encoding.crop):
            maps = self._graphs.image_encoder.run(None, {"image": normalise(crop[None])})
            self._encoding, self._conditioned = _Encoding(crop.copy(), *maps), None
        return self._encoding

    def _decode(
        self, encoding: _Encoding, features: Floats, prompt: ArrayLike | None
    ) -> Prediction:
        points, labels = _prompt_points(prompt)
        inputs = {"features": features, "stride8": encoding.stride8, "stride4": encoding.stride4}
        logits, ious, pointers, score = self._graphs.mask_decoder.run(
            None, inputs | {"points": points, "labels": labels}
        )
        is_box = TOP_LEFT in labels
        best = 0 if is_box and _is_stable(logits[0]) else 1 + int(ious[1:].argmax())
        first = 0 if is_box else 1  # output 0 is trained only on prompts of several points
        return Prediction(
            logits[first:],
            ious[first:],
            score.item(),
            best - first,
            pointers[first:],
            encoding.features,
        )

    def _encode_memory(self, prediction: Prediction, choice: int, mask: Floats) -> Memory:
        pointer = prediction.pointers[choice]
        inputs = {"features": prediction.features, "mask": mask, "pointer": pointer}
        keys, values, pointer_keys, pointer_values = self._graphs.memory_encoder.run(None, inputs)
        return Memory(Tokens(keys, values), Tokens(pointer_keys, pointer_values))


def _prompt_points(prompt: ArrayLike | None) -> tuple[Floats, NDArray[np.int64]]:
    """SAM's points (P, 2), which count from the first pixel's centre, and labels (P,)."""
    values = np.asarray([] if prompt is None else prompt, np.float64)
    match values.tolist():
        case [] if prompt is None:
            points, labels = [(0.0, 0.0)], [PADDING]
        case [float(x), float(y)] if np.isfinite(values).all():
            points, labels = [(x - 0.5, y - 0.5)], [POINT]
        case [float(x), float(y), w, h] if np.isfinite(values).all() and w > 0 and h > 0:
            points, labels = [(x, y), (x + w - 1, y + h - 1)], [TOP_LEFT, BOTTOM_RIGHT]
        case _:
            raise ValueError(
                f"Expected a point (x, y) or a box (x, y, w, h) with an area, not {prompt!r}."
            )
    return np.array([*points, (0, 0)], np.float32), np.array([*labels, PADDING], np.int64)


def _is_stable(logits: Floats) -> bool:
    inner, outer = np.sum(logits > STABILITY_MARGIN), np.sum(logits > -STABILITY_MARGIN)
    return bool(inner >= STABLE_AREA_RATIO * outer)


def _closest_candidate(prediction: Prediction, mask: NDArray[np.bool_]) -> int:
    candidates = (prediction.crop_logits(choice) > 0 for choice in range(len(prediction.ious)))
    return int(np.argmax([np.sum(found & mask) / np.sum(found | mask) for found in candidates]))
