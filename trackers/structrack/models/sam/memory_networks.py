"""SAM's memory encoder and memory attention."""

from typing import Any

import numpy as np
import onnx

from structrack.models.layers import Graph, Weights
from structrack.models.runtime import Floats
from structrack.models.sam.grid import IMAGE_WIDTH, MEMORY_WIDTH, frequencies

EPSILON = 1e-6  # of the encoder's norms


def memory_encoder(graph: Graph, sam: Weights, config: dict[str, Any]) -> onnx.ModelProto:
    """Image tokens and a mask of probabilities (1, 1, H, W) to a memory's values, (N, 64)."""
    encoder = sam / "memory_encoder"
    x = graph.input("mask", [1, 1, None, None])
    x = graph.op("Mul", x, np.float32(config["sigmoid_scale_for_mem_enc"]))
    x = graph.add(x, np.float32(config["sigmoid_bias_for_mem_enc"]))
    for layer in (encoder / "mask_downsampler.layers").numbered():
        x = graph.op("Gelu", _halve(graph, x, layer))
    features = graph.input("features", [1, None, IMAGE_WIDTH])
    x = graph.add(
        graph.linear(features, encoder.linear("feature_projection")),
        graph.linear(_tokens(graph, x), encoder.linear("mask_downsampler.final_conv")),
    )
    shape = graph.input("planes16", [4], onnx.TensorProto.INT64)
    for layer in (encoder / "memory_fuser.layers").numbered():
        y = graph.op("Reshape", graph.transpose(x, 0, 2, 1), shape)
        y = graph.op("Conv", y, *layer.affine("depthwise_conv"), group=IMAGE_WIDTH, pads=[3] * 4)
        y = graph.norm(_tokens(graph, y), layer.affine("layer_norm"), EPSILON)
        y = graph.op("Gelu", graph.linear(y, layer.linear("pointwise_conv1")))
        x = graph.add(x, graph.linear(y, layer.linear("pointwise_conv2").times(layer.get("scale"))))
    values = graph.linear(x, encoder.linear("projection"))
    return graph.finish(values=graph.reshape(values, -1, MEMORY_WIDTH))


def _halve(graph: Graph, planes: str, layer: Weights) -> str:
    """A strided convolution and a layer norm; onnxruntime's own is slow on so few channels."""
    kernel, bias = layer.affine("conv")
    centred = kernel - kernel.mean(0), bias - bias.mean()  # so the planes' mean is zero
    x = graph.op("Conv", planes, *centred, strides=[2, 2], pads=[1] * 4)
    variance = graph.op("ReduceMean", graph.op("Mul", x, x), np.array([1], np.int64))
    x = graph.op("Div", x, graph.op("Sqrt", graph.add(variance, np.float32(EPSILON))))
    gain, shift = (part[:, None, None] for part in layer.affine("layer_norm"))
    return graph.add(graph.op("Mul", x, gain), shift)


def _tokens(graph: Graph, planes: str) -> str:
    return graph.transpose(graph.reshape(planes, 1, IMAGE_WIDTH, -1), 0, 2, 1)


def memory_attention(graph: Graph, sam: Weights, config: dict[str, Any]) -> onnx.ModelProto:
    """Image tokens (1, N, 256), conditioned on the K tokens of a `MemoryBank`."""
    keys, values = (graph.input(name, [None, MEMORY_WIDTH]) for name in ("keys", "values"))
    cos, sin, memory_cos, memory_sin = (
        graph.input(name, [1, None, IMAGE_WIDTH // 2])
        for name in ("cos", "sin", "memory_cos", "memory_sin")
    )

    def rotate(x: str, *turns: str) -> str:
        x = graph.reshape(x, 1, -1, IMAGE_WIDTH)
        x = graph.op("RotaryEmbedding", x, *turns, num_heads=1, interleaved=1)
        return graph.reshape(x, -1, IMAGE_WIDTH)

    def attend(layer: Weights, x: str, keys: str, values: list[str], *turns: str) -> str:
        """With one head, the value and output projections are one layer after the weighted sum."""
        query = rotate(graph.linear(x, layer.linear("q_proj").times(IMAGE_WIDTH**-0.5)), cos, sin)
        scores = graph.scores(query, rotate(graph.linear(keys, layer.linear("k_proj")), *turns))
        output = layer.linear("v_proj").then(layer.linear("o_proj"))
        mixed = graph.op("Concat", *(graph.op("MatMul", scores, part) for part in values), axis=1)
        return graph.linear(mixed, output)

    x = graph.reshape(graph.input("features", [1, None, IMAGE_WIDTH]), -1, IMAGE_WIDTH)
    x = graph.add(x, graph.input("image_position", [None, IMAGE_WIDTH]))
    for layer in (sam / "memory_attention.layers").numbered():
        y = graph.norm(x, layer.affine("layer_norm1"))
        # Threads share a product that is wider than tall by columns, and then round it differently.
        halves = graph.split(y, 2, axis=1)
        x = graph.add(x, attend(layer / "self_attn", y, y, halves, cos, sin))
        y = graph.norm(x, layer.affine("layer_norm2"))
        x = graph.add(
            x, attend(layer / "cross_attn_image", y, keys, [values], memory_cos, memory_sin)
        )
        y = graph.norm(x, layer.affine("layer_norm3"))
        y = graph.op("Relu", graph.linear(y, layer.linear("linear1")))
        x = graph.add(x, graph.linear(y, layer.linear("linear2")))
    x = graph.norm(x, sam.affine("memory_attention.layer_norm"))
    return graph.finish(conditioned=graph.reshape(x, 1, -1, IMAGE_WIDTH))


def memory_embeddings(sam: Weights, config: dict[str, Any]) -> dict[str, Floats]:
    """The codes of ages 1, 2, ...; the last one for images marks the first frame."""
    oldest = config["max_object_pointers_in_encoder"] - 1
    phases = np.outer(np.arange(1, oldest + 1) / oldest, frequencies(IMAGE_WIDTH // 4).repeat(2))
    weight, bias = sam.linear("temporal_positional_encoding_projection_layer")
    return {
        "no_memory": sam.get("no_memory_embedding"),
        "image_ages": sam.get("memory_temporal_positional_encoding")[:, 0, 0],
        "pointer_ages": np.hstack([np.sin(phases), np.cos(phases)], dtype="f") @ weight + bias,
    }
