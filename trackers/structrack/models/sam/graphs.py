"""An export of SAM, opened for running."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from onnxruntime import InferenceSession

from structrack.models.runtime import Floats, open_session


class Graphs(NamedTuple):
    image_encoder: InferenceSession
    memory_attention: InferenceSession
    mask_decoder: InferenceSession
    memory_encoder: InferenceSession
    no_memory: Floats  # added to the first frame's features in place of memory attention
    image_ages: Floats
    pointer_ages: Floats


@lru_cache(maxsize=2)
def open_graphs(folder: Path, precision: str, provider: str, threads: int) -> Graphs:
    """Sessions hold no state between runs, so the trackers of a process share them."""
    names = ("image_encoder", "memory_attention", "mask_decoder", "memory_encoder")
    files = {name: folder / f"{name}.{precision}.onnx" for name in names}
    for path in (*files.values(), folder / "embeddings.npz"):
        if not path.is_file():
            raise RuntimeError(f"{folder} lacks {path.name}. Copy it again, or delete the folder.")
    sessions = {name: open_session(path, provider, threads) for name, path in files.items()}
    with np.load(folder / "embeddings.npz") as embeddings:
        return Graphs(**sessions, **embeddings)
