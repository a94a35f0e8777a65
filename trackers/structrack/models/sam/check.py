"""Compare an export with transformers' own video tracking, on a short clip."""

from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from skimage import data
from transformers import Sam2VideoInferenceSession

from structrack.models.runtime import Floats, normalise
from structrack.models.sam.memory import MAX_MEMORIES
from structrack.models.segmenter import Segmenter

# The largest mean error of a mask's logits, relative to their spread. transformers rounds its
# memories to bfloat16, so even float32 is not exact.
TOLERANCES: dict[Literal["int8", "float32"], float] = {"float32": 0.005, "int8": 0.3}


def check_export(sam: Any, folder: Path, frames: int = 4) -> None:
    """Raise RuntimeError unless both precisions track as `sam` does."""
    size = sam.image_size
    crops, box = _clip(size, frames)
    expected = _track_with_pytorch(sam, crops, box)
    for precision, tolerance in TOLERANCES.items():
        segmenter = Segmenter(
            size=size, memories=MAX_MEMORIES, spacing=1, precision=precision, export=folder
        )
        for index, (crop, reference) in enumerate(zip(crops, expected, strict=True)):
            prediction = segmenter.predict(crop) if index else segmenter.start(crop, box)
            # Candidates of near-equal score may swap places, so follow PyTorch's choice.
            errors = np.abs(prediction.logits - reference).mean((1, 2)) / reference.std()
            if not errors.min() < tolerance:
                raise RuntimeError(
                    f"The {precision} export differs from PyTorch by {errors.min():.3f} "
                    f"in frame {index}; the tolerance is {tolerance}."
                )
            if index:
                segmenter.remember(prediction, int(errors.argmin()))


def _clip(size: int, frames: int) -> tuple[list[NDArray[np.uint8]], Floats]:
    """A pan across a photograph of a coffee cup, and the cup's first box."""
    photograph = cv2.cvtColor(data.coffee(), cv2.COLOR_RGB2BGR)
    views = (photograph[:, left : left + 400] for left in range(100, 100 - 6 * frames, -6))
    crops = [cv2.resize(view, (size, size), interpolation=cv2.INTER_AREA) for view in views]
    box = (np.array([70, 16, 242, 290]) * size / 400).astype(np.float32)
    return [np.asarray(crop, np.uint8) for crop in crops], box


def _track_with_pytorch(sam: Any, crops: list[NDArray[np.uint8]], box: Floats) -> list[Floats]:
    session = Sam2VideoInferenceSession(dtype=torch.float32)
    corners = torch.from_numpy(np.stack([box[:2], box[:2] + box[2:] - 1]))
    prompt = {"point_coords": corners[None, None], "point_labels": torch.tensor([[[2, 3]]])}
    session.add_point_inputs(session.obj_id_to_idx(0), 0, prompt)
    session.obj_with_new_inputs = [0]
    frames = torch.from_numpy(normalise(np.stack(crops)))
    return [sam(session, frame=frame).pred_masks[0, 0].numpy() for frame in frames]
