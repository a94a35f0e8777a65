"""Write SAM's graphs: `python -m structrack.models.sam.export CHECKPOINT_FOLDER EXPORT_FOLDER`.

It prints the name of each graph that it finishes.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from safetensors.numpy import load_file

from structrack.models.layers import Graph, Weights
from structrack.models.runtime import PRECISIONS
from structrack.models.sam.graphs import EMBEDDINGS, graph_file
from structrack.models.sam.image_encoder import image_embeddings, image_encoder
from structrack.models.sam.mask_decoder import mask_decoder
from structrack.models.sam.memory_networks import (
    memory_attention,
    memory_embeddings,
    memory_encoder,
)


def write_export(checkpoint: Path, folder: Path) -> None:
    """`checkpoint` holds config.json and model.safetensors, as transformers saves them."""
    config = json.loads((checkpoint / "config.json").read_bytes())
    sam = Weights(load_file(checkpoint / "model.safetensors"))
    folder.mkdir()
    for build in (image_encoder, memory_attention, mask_decoder, memory_encoder):
        for precision in PRECISIONS:
            path = graph_file(folder, build.__name__, precision)
            onnx.save(build(Graph(precision == "int8"), sam, config), path)
            print(path.name, flush=True)
    embeddings: dict[str, Any] = image_embeddings(sam) | memory_embeddings(sam, config)
    waves = 2 * np.pi * sam.get("shared_image_embedding.positional_embedding")
    np.savez(folder / EMBEDDINGS, waves=waves, **embeddings)


if __name__ == "__main__":
    write_export(*map(Path, sys.argv[1:]))
