"""An export of SAM, opened for running."""

from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from structrack.models.runtime import Floats, Precision, open_session
from structrack.models.sam.grid import Grid

GRAPHS = ("image_encoder", "memory_attention", "mask_decoder", "memory_encoder")
EMBEDDINGS = "embeddings.npz"


def graph_file(folder: Path, name: str, precision: Precision) -> Path:
    return folder / f"{name}.{precision}.onnx"


class Graphs:
    def __init__(self, folder: Path, precision: Precision, provider: str, threads: int) -> None:
        files = {name: graph_file(folder, name, precision) for name in GRAPHS}
        for path in (*files.values(), folder / EMBEDDINGS):
            if not path.is_file():
                raise RuntimeError(
                    f"{folder} lacks {path.name}. Copy it again, or delete the folder."
                )
        with np.load(folder / EMBEDDINGS) as arrays:
            self.embeddings: dict[str, Floats] = dict(arrays)
        if "waves" not in self.embeddings:
            raise RuntimeError(
                f"{folder} is an export of structrack 0.2, which this version cannot run. "
                "Leave out `export` to build a new one in the cache; it needs no PyTorch."
            )
        self.grid = lru_cache(maxsize=16)(partial(Grid, self.embeddings))  # by a crop's shape
        self._sessions = {name: open_session(files[name], provider, threads) for name in GRAPHS}
        self._inputs = {
            name: [value.name for value in session.get_inputs()]
            for name, session in self._sessions.items()
        }

    def run(self, graph: str, arrays: dict[str, np.ndarray]) -> list[Floats]:
        """The outputs of `graph`, which takes those of `arrays` that it needs."""
        inputs = {name: arrays[name] for name in self._inputs[graph]}
        return list(self._sessions[graph].run(None, inputs))


# Sessions hold no state between runs, so all targets, threads and crop sizes share them.
open_graphs = lru_cache(maxsize=2)(Graphs)
