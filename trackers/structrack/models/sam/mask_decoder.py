"""SAM's prompt encoder and mask decoder, giving every candidate mask."""

from typing import Any

import numpy as np
import onnx

from structrack.models.layers import Graph, Linear, Weights
from structrack.models.sam.grid import IMAGE_WIDTH


def mask_decoder(graph: Graph, sam: Weights, config: dict[str, Any]) -> onnx.ModelProto:
    """Image tokens and a prompt to four candidates' logits, IoUs and pointers, and one score."""
    decoder = sam / "mask_decoder"
    names = ("obj_score_token", "iou_token", "mask_tokens")
    learned = np.concatenate([decoder.get(f"{name}.weight") for name in names])
    prompt = graph.op("Concat", learned, _embed_points(graph, sam / "prompt_encoder"), axis=0)
    image = graph.input("conditioned", [1, None, IMAGE_WIDTH])
    image = graph.add(image, sam.get("prompt_encoder.no_mask_embed.weight"))
    heads = config["mask_decoder_config"]["num_attention_heads"]
    prompt = graph.reshape(prompt, 1, -1, IMAGE_WIDTH)
    tokens, image = _transformer(graph, prompt, image, decoder / "transformer", heads)
    tokens = graph.reshape(tokens, -1, IMAGE_WIDTH)

    def rows(*indices: int) -> str:
        return graph.op("Gather", tokens, np.array(indices, np.int64))

    networks = enumerate((decoder / "output_hypernetworks_mlps").numbered(), start=2)
    filters = graph.op("Concat", *(graph.perceptron(rows(i), mlp) for i, mlp in networks), axis=0)
    logits = graph.op("Gemm", filters, _upscale(graph, image, decoder), transB=1)
    raster = graph.input("raster4", [None, None], onnx.TensorProto.INT64)
    ious = graph.op("Sigmoid", graph.perceptron(rows(1), decoder / "iou_prediction_head"))
    return graph.finish(
        logits=graph.op("Gather", logits, raster, axis=1),
        ious=graph.reshape(ious, -1),
        pointers=graph.perceptron(rows(2, 3, 4, 5), sam / "object_pointer_proj"),
        object_score=graph.perceptron(rows(0), decoder / "pred_obj_score_head"),
    )


def _embed_points(graph: Graph, prompts: Weights) -> str:
    """Points run from -1 to 1. Label -1 is padding, 1 the target, and 2 and 3 a box's corners."""
    points, labels = graph.input("points", [None, 2]), graph.indices("labels")
    waves = 2 * np.pi * prompts.get("shared_embedding.positional_embedding")
    phases = graph.op("MatMul", points, waves)
    position = graph.op("Concat", graph.op("Sin", phases), graph.op("Cos", phases), axis=1)
    kinds = np.vstack([prompts.get("point_embed.weight"), prompts.get("not_a_point_embed.weight")])
    is_point = graph.op("Gather", np.array([[1], [1], [1], [1], [0]], np.float32), labels)
    return graph.add(graph.op("Gather", kinds, labels), graph.op("Mul", position, is_point))


def _transformer(
    graph: Graph, prompt: str, image: str, weights: Weights, heads: int
) -> tuple[str, str]:
    """The prompt's tokens and the image's, (1, N, C), attend to each other in turn."""
    position = graph.input("decoder_position", [None, IMAGE_WIDTH])

    def attend(layer: Weights, *inputs: str) -> str:
        layers = map(layer.linear, ("q_proj", "k_proj", "v_proj"))
        query, key, value = map(graph.linear, inputs, layers)
        return graph.linear(graph.attention(query, key, value, heads), layer.linear("o_proj"))

    def update(x: str, change: str, layer: Weights, norm: str) -> str:
        return graph.norm(graph.add(x, change), layer.affine(norm))

    x = prompt
    for index, layer in enumerate((weights / "layers").numbered()):
        if index == 0:
            x = graph.norm(attend(layer / "self_attn", x, x, x), layer.affine("layer_norm1"))
        else:
            placed = graph.add(x, prompt)
            x = update(x, attend(layer / "self_attn", placed, placed, x), layer, "layer_norm1")
        keys = graph.add(image, position)
        seen = attend(layer / "cross_attn_token_to_image", graph.add(x, prompt), keys, image)
        x = update(x, seen, layer, "layer_norm2")
        x = update(x, graph.perceptron(x, layer / "mlp"), layer, "layer_norm3")
        told = attend(layer / "cross_attn_image_to_token", keys, graph.add(x, prompt), x)
        image = update(image, told, layer, "layer_norm4")
    keys = graph.add(image, position)
    seen = attend(weights / "final_attn_token_to_image", graph.add(x, prompt), keys, image)
    return update(x, seen, weights, "layer_norm_final_attn"), image


def _upscale(graph: Graph, image: str, decoder: Weights) -> str:
    """Tokens at stride 16, in raster order, to nested ones at stride 4."""

    def double(x: str, convolution: str, skip: str) -> str:
        kernel, bias = decoder.affine(convolution)  # transposed, (in, out, 2, 2)
        layer = Linear(kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1), np.tile(bias, 4))
        x = graph.reshape(graph.linear(x, layer), -1, len(bias))
        return graph.add(x, graph.input(skip, [None, len(bias)]))

    x = graph.op("Gather", image, graph.indices("nested16"), axis=1)
    x = double(x, "upscale_conv1", "stride8")
    x = graph.op("Gelu", graph.norm(x, decoder.affine("upscale_layer_norm"), 1e-6))
    return graph.op("Gelu", double(x, "upscale_conv2", "stride4"))
