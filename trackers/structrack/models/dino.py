"""DINOv2 as a descriptor of one object, which outlasts changes of pose and light."""

from functools import lru_cache, partial
from pathlib import Path

import cv2
import numpy as np
import onnx
from numpy.typing import NDArray
from safetensors.numpy import load_file

from structrack.models.cache import Checkpoint, cached, copy_advice
from structrack.models.layers import Graph, Linear, Weights
from structrack.models.runtime import Floats, Precision, normalise, open_session, resolve_precision

CHECKPOINT = Checkpoint("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
VERSION = 1  # count it up when the graph changes
PATCH, HEADS, EPSILON = 14, 6, 1e-6
GRID = 7  # patches in a side of the crop
BLOCKS = 9  # of 12; the last ones tell the kind of object rather than which one it is


class Describer:
    size = (GRID * PATCH, GRID * PATCH)  # of a crop

    def __init__(self, provider: str, threads: int, precision: Precision | None) -> None:
        precision = resolve_precision(precision, provider)
        name = f"dinov2-small-v{VERSION}.{precision}.onnx"
        self._session = _shared_session(cached(name, partial(_write, precision)), provider, threads)

    def describe(self, crop: NDArray[np.uint8]) -> Floats:
        """(rows, columns, channels): a token for each patch of a BGR crop of `size`."""
        planes = normalise(crop[None]).reshape(3, GRID, PATCH, GRID, PATCH)
        patches = planes.transpose(1, 3, 0, 2, 4).reshape(1, GRID * GRID, -1)
        (tokens,) = self._session.run(None, {"patches": patches})
        return np.reshape(tokens[0, 1:], (GRID, GRID, -1))


_shared_session = lru_cache(maxsize=2)(open_session)


def descriptor(graph: Graph, dino: Weights) -> onnx.ModelProto:
    x = _embed(graph, dino / "embeddings")
    for index in range(BLOCKS):
        x = _block(graph, x, dino / "encoder.layer" / index)
    return graph.finish(tokens=graph.norm(x, dino.affine("layernorm"), EPSILON))


def _write(precision: Precision, path: Path) -> None:
    dino = Weights(load_file(CHECKPOINT.download("model.safetensors", copy_advice(path))))
    onnx.save(descriptor(Graph(precision == "int8"), dino), path)


def _embed(graph: Graph, embeddings: Weights) -> str:
    """The class token, then the patches in raster order."""
    first, *rest = embeddings.get("position_embeddings")[0]
    side = round(len(rest) ** 0.5)
    planes = np.transpose(rest).reshape(-1, side, side).copy()
    positions = [cv2.resize(plane, (GRID, GRID), interpolation=cv2.INTER_CUBIC) for plane in planes]
    layer = embeddings.linear("patch_embeddings.projection")
    x = graph.linear(graph.input("patches", [1, GRID * GRID, len(layer.weight)]), layer)
    x = graph.add(x, np.reshape(positions, (len(planes), -1)).T)
    return graph.op("Concat", embeddings.get("cls_token") + first, x, axis=1)


def _block(graph: Graph, x: str, block: Weights) -> str:
    def scaled(layer: str, scale: str) -> Linear:
        return block.linear(layer).times(block.get(f"{scale}.lambda1"))

    normed, heads = graph.norm(x, block.affine("norm1"), EPSILON), block / "attention.attention"
    query, key, value = (graph.linear(normed, heads.linear(n)) for n in ("query", "key", "value"))
    mixed = graph.attention(query, key, value, HEADS)
    x = graph.add(x, graph.linear(mixed, scaled("attention.output.dense", "layer_scale1")))
    normed = graph.norm(x, block.affine("norm2"), EPSILON)
    hidden = graph.op("Gelu", graph.linear(normed, block.linear("mlp.fc1")))
    return graph.add(x, graph.linear(hidden, scaled("mlp.fc2", "layer_scale2")))
