"""SAM 2.1 as functions of their arguments, so that any targets and threads can share it.

Coordinates are in crop pixels, with (0, 0) at the top left corner of the first pixel.
"""

from dataclasses import dataclass, replace
from operator import index
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from structrack.models.runtime import Floats, Precision, resolve_precision, resolve_provider
from structrack.models.sam.graphs import open_graphs
from structrack.models.sam.grid import MEMORY_WIDTH
from structrack.models.sam.memory import Memory, MemoryBank, Tokens
from structrack.models.sam.store import export_folder

PADDING, EXCLUDED, POINT, TOP_LEFT, BOTTOM_RIGHT = range(-1, 4)  # SAM's labels for prompt points
# SAM trusts its single-mask output if moving the threshold by the margin barely changes the area.
STABILITY_MARGIN, STABLE_AREA_RATIO = 0.05, 0.98


class Encoding(NamedTuple):
    """What the network saw in one crop."""

    features: Floats  # stride 16
    stride8: Floats
    stride4: Floats
    conditioned: Floats  # `features` in the light of a target's memory, or of having none


class Points(NamedTuple):
    """A prompt of several points, each Nx2."""

    include: ArrayLike
    exclude: ArrayLike = ()


@dataclass(frozen=True, eq=False)
class Prediction:
    """K candidate masks for one crop: three, or four after a box or several points."""

    logits: Floats  # (K, height / 4, width / 4), positive on the target
    ious: Floats  # (K,), the model's estimate of each mask's overlap with the truth
    object_score: float  # a logit, negative when the model finds the target absent
    best: int  # the candidate that SAM itself would take
    pointers: Floats  # (K, 256), SAM's summary of each candidate
    features: Floats  # the crop's, for `Network.memorise`

    def crop_logits(self, choice: int) -> Floats:
        """A candidate's logits at the crop's resolution, (height, width)."""
        return np.asarray(cv2.resize(self.logits[choice], None, fx=4, fy=4), np.float32)


class Network:
    """Runs SAM on uint8 BGR crops. Each target keeps its own `MemoryBank`.

    `size` is a crop's side, or its (width, height); networks of all sizes share their weights.
    `precision` None is int8 on the CPU and float32 elsewhere. `export` is a folder to use in
    place of the cached one.
    """

    def __init__(
        self,
        provider: str = "cpu",
        threads: int = 1,
        size: int | tuple[int, int] = 256,
        precision: Precision | None = None,
        export: Path | None = None,
    ) -> None:
        provider = resolve_provider(provider)  # fail before a download
        width, height = map(index, size if isinstance(size, tuple) else (size, size))
        if any(side % 32 or not 128 <= side <= 1024 for side in (width, height)):
            raise ValueError(f"size must be a multiple of 32 from 128 to 1024, not {size}.")
        precision = resolve_precision(precision, provider)
        self.size, self.precision = size, precision
        self.shape = (height, width)
        folder = Path(export) if export else export_folder()
        self._graphs = open_graphs(folder, precision, provider, threads)
        self._grid = self._graphs.grid(self.shape)

    def encode(self, crop: NDArray[np.uint8]) -> Encoding:
        """The costly step, which does not depend on the target."""
        shape = (*self.shape, 3)
        if crop.dtype != np.uint8 or crop.shape != shape:
            raise ValueError(f"crop must be uint8 {shape}, not {crop.dtype} {crop.shape}.")
        features, stride8, stride4 = self._run("image_encoder", patches=self._grid.patches(crop))
        return Encoding(features, stride8, stride4, features + self._graphs.embeddings["no_memory"])

    def window(self, encoding: Encoding, box: tuple[int, int, int, int]) -> Encoding:
        """A part (x, y, w, h) in multiples of 32 px, for a network of that size to go on with."""
        (x, y, width, height), (rows, columns) = box, self.shape

        def cut(tokens: Floats, step: int) -> Floats:
            grid = tokens.reshape(rows // step, columns // step, -1)
            part = grid[y // step : (y + height) // step, x // step : (x + width) // step]
            return part.reshape(*tokens.shape[:-2], -1, tokens.shape[-1])

        # The finer tokens are nested, so those of each block of 32 px lie together.
        return Encoding(*map(cut, encoding, (16, 32, 32, 16)))

    def recall(self, encoding: Encoding, bank: MemoryBank) -> Encoding:
        """The same crop, seen with a target's memory; `prompt` then finds that target."""
        keys, values, cos, sin = bank.tokens()
        memory = {"keys": keys, "values": values, "memory_cos": cos[None], "memory_sin": sin[None]}
        (conditioned,) = self._run("memory_attention", features=encoding.features, **memory)
        return encoding._replace(conditioned=conditioned)

    def prompt(self, encoding: Encoding, prompt: ArrayLike | Points | None) -> Prediction:
        """Segment at a point (x, y), `Points` or a box (x, y, w, h); after `recall`, also None."""
        points, labels = _prompt_points(prompt)
        points = (2 * (points + 0.5) / self.shape[::-1] - 1).astype(np.float32)
        logits, ious, pointers, score = self._run(
            "mask_decoder", points=points, labels=labels, **encoding._asdict()
        )
        is_single = np.sum(labels != PADDING) > 1  # one point alone may mean a part or the whole
        best = 0 if is_single and _is_stable(logits[0]) else 1 + int(ious[1:].argmax())
        first = 0 if is_single else 1  # output 0 is trained only on prompts of several points
        return Prediction(
            logits[first:],
            ious[first:],
            score.item(),
            best - first,
            pointers[first:],
            encoding.features,
        )

    def predict(
        self, encoding: Encoding, bank: MemoryBank, prompt: ArrayLike | None = None
    ) -> Prediction:
        """Find the bank's target, helped by a point or a box if one is given."""
        return self.prompt(self.recall(encoding, bank), prompt)

    def memorise(
        self, prediction: Prediction, choice: int, mask: ArrayLike | None = None
    ) -> Memory:
        """A memory of candidate `choice`; `mask`, from 0 to 1 over the crop, replaces its shape."""
        if mask is None:
            mask = 0.5 + 0.5 * np.tanh(0.5 * prediction.crop_logits(choice))  # the sigmoid
        mask = np.asarray(mask, np.float32)
        if mask.shape != self.shape:
            raise ValueError(f"mask must have the crop's shape {self.shape}, not {mask.shape}.")
        (values,) = self._run("memory_encoder", features=prediction.features, mask=mask[None, None])
        tables = self._grid.tables
        image = Tokens(
            values + tables["memory_position"], values, tables["cos"][0], tables["sin"][0]
        )
        pointer = prediction.pointers[choice].reshape(-1, MEMORY_WIDTH)
        unturned = np.zeros_like(image.sin[: len(pointer)])  # a pointer has no position
        return Memory(image, Tokens(pointer, pointer, np.cos(unturned), np.sin(unturned)))

    def introduce(self, encoding: Encoding, target: ArrayLike) -> tuple[Prediction, Memory]:
        """A memory of what a user marked with a box (x, y, w, h) or a mask of the crop's shape.

        A box is remembered as the prediction's `best` candidate, and a mask exactly as given.
        """
        target = np.asarray(target)
        if target.shape == (4,):
            prediction = self.prompt(encoding, target)
            mask = prediction.crop_logits(prediction.best) > 0
        elif target.shape == self.shape:
            mask = target > 0
            if not mask.any():
                raise ValueError("The target's mask is empty.")
            prediction = self.prompt(encoding, cv2.boundingRect(mask.view(np.uint8)))
            prediction = replace(prediction, best=_closest_candidate(prediction, mask))
        else:
            height, width = self.shape
            raise ValueError(
                f"target must be a box (x, y, w, h) or a {width}x{height} mask, "
                f"not an array of shape {target.shape}."
            )
        return prediction, self.memorise(prediction, prediction.best, mask)

    def new_bank(self, first: Memory, capacity: int = 4, spacing: int = 4) -> MemoryBank:
        """A target's memory, which starts with `first` and never forgets it."""
        codes = self._graphs.embeddings
        return MemoryBank(first, capacity, spacing, codes["image_ages"], codes["pointer_ages"])

    def _run(self, graph: str, **inputs: np.ndarray) -> list[Floats]:
        return self._graphs.run(graph, self._grid.tables | inputs)


def _prompt_points(prompt: ArrayLike | Points | None) -> tuple[Floats, NDArray[np.int64]]:
    """SAM's points (P, 2), which count from the first pixel's centre, and labels (P,)."""
    if isinstance(prompt, Points):
        include, exclude = (np.reshape(each, (-1, 2)) - 0.5 for each in prompt)
        marks = np.vstack([include, exclude, (0, 0)]).astype(np.float32)
        if not (len(include) and np.isfinite(marks).all()):
            raise ValueError(f"Expected finite points, one or more to include, not {prompt!r}.")
        kinds = np.array([POINT, EXCLUDED, PADDING], np.int64)
        return marks, np.repeat(kinds, [len(include), len(exclude), 1])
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
