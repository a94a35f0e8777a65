"""SAM's image encoder (Hiera and its neck), on tokens in nested order."""

from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray

from structrack.models.layers import Graph, Linear, Weights
from structrack.models.runtime import IMAGENET_MEAN, IMAGENET_STD, Floats
from structrack.models.sam.grid import GREY, IMAGE_WIDTH

# By stage. The last two stages' windows, 14 and 7 tokens wide, would be mostly padding on a
# small crop, so they attend over all of it.
WINDOW_TOKENS = (64, 16, None, None)
EPSILON = 1e-6


def image_encoder(graph: Graph, sam: Weights, config: dict[str, Any]) -> onnx.ModelProto:
    """`Grid.patches` to tokens at stride 16, in raster order, and at strides 8 and 4, nested."""
    hiera, neck = sam / "vision_encoder.backbone", sam / "vision_encoder.neck.convs"
    x = _embed_patches(graph, hiera)
    blocks = iter((hiera / "blocks").numbered())
    stages = []
    layout = config["vision_config"]["backbone_config"]
    for stage, heads in enumerate(layout["num_attention_heads_per_stage"]):
        for index in range(layout["blocks_per_stage"][stage]):
            pools = stage > 0 and index == 0
            x = _block(graph, x, next(blocks), heads, WINDOW_TOKENS[stage - pools], pools)
        stages.append(x)

    coarse = graph.reshape(graph.linear(stages[3], neck.linear("0")), -1, 1, IMAGE_WIDTH)
    fine = graph.reshape(graph.linear(stages[2], neck.linear("1")), -1, 4, IMAGE_WIDTH)
    features = graph.reshape(graph.add(fine, coarse), 1, -1, IMAGE_WIDTH)
    decoder = sam / "mask_decoder"
    return graph.finish(
        features=graph.op("Gather", features, graph.indices("raster16"), axis=1),
        stride8=graph.linear(stages[1], neck.linear("2").then(decoder.linear("conv_s1"))),
        stride4=graph.linear(stages[0], neck.linear("3").then(decoder.linear("conv_s0"))),
    )


def image_embeddings(sam: Weights) -> dict[str, Floats]:
    """What `Grid` makes the patches' positions from."""
    hiera = sam / "vision_encoder.backbone"
    return {
        "background": hiera.get("pos_embed")[0].transpose(1, 2, 0).copy(),
        "window": hiera.get("pos_embed_window")[0].transpose(1, 2, 0),
        "grey_response": _patch_layer(hiera, (GREY - IMAGENET_MEAN) / IMAGENET_STD).weight,
    }


def _patch_layer(hiera: Weights, gain: Floats) -> Linear:
    """The 7x7 convolution of RGB times `gain`, as a linear layer on `Grid.patches`."""
    kernel, bias = hiera.affine("patch_embed.projection")
    kernel = np.pad((kernel * gain)[:, ::-1], [(0, 0), (0, 0), (1, 0), (1, 0)])
    cells = kernel.reshape(-1, 3, 2, 4, 2, 4).transpose(2, 4, 3, 5, 1, 0)
    return Linear(cells.reshape(-1, len(bias)), bias)


def _embed_patches(graph: Graph, hiera: Weights) -> str:
    layer = _patch_layer(hiera, np.reciprocal(IMAGENET_STD))
    pixels = graph.input("patches", [None, len(layer.weight)], onnx.TensorProto.UINT8)
    scaling = np.float32(1), np.uint8(GREY)
    if graph.int8:
        x = graph.integer_linear(pixels, *scaling, layer)
    else:
        x = graph.op("Gemm", graph.op("DequantizeLinear", pixels, *scaling), *layer)
    return graph.add(x, graph.input("patch_position", [None, len(layer.bias)]))


def _block(
    graph: Graph, x: str, block: Weights, heads: int, window: int | None, pools: bool
) -> str:
    query, key, value = block.linear("attn.qkv").split(3)
    attention = _Attention(graph, query, key, value, block.linear("attn.proj"), heads, pools)
    normed = graph.norm(x, block.affine("layer_norm1"), EPSILON)
    if pools:
        x = attention.pooled(normed, block.linear("proj"))
    if window is None:
        change = attention.everywhere(normed)
    elif heads * len(key.weight) == len(key.bias):
        change = attention.on_inputs(normed, window)
    else:
        change = attention.in_windows(normed, window)
    x = graph.add(x, change)
    normed = graph.norm(x, block.affine("layer_norm2"), EPSILON)
    return graph.add(x, graph.perceptron(normed, block / "mlp", "Gelu"))


class _Attention(NamedTuple):
    """A block's attention, in three forms, each the quickest for some blocks."""

    graph: Graph
    query: Linear
    key: Linear
    value: Linear
    output: Linear
    heads: int
    pools: bool  # the queries, and so the result

    def pooled(self, x: str, layer: Linear) -> str:
        """`layer` of `x`, and then the maximum of each 2x2 cell if the block pools."""
        graph, x = self.graph, self.graph.linear(x, layer)
        if not self.pools:
            return x
        a, b, c, d = graph.split(graph.reshape(x, -1, 4 * len(layer.bias)), 4, axis=1)
        return graph.op("Max", graph.op("Max", a, b), graph.op("Max", c, d))  # beats ReduceMax

    def everywhere(self, x: str) -> str:
        graph, width = self.graph, len(self.key.bias)
        head_shape = self.heads, width // self.heads
        query = self.pooled(x, self.query.times(head_shape[1] ** -0.5))
        query, value = (
            graph.transpose(graph.reshape(part, -1, *head_shape), 1, 0, 2)
            for part in (query, graph.linear(x, self.value))
        )
        # The softmax cancels the keys' bias, which would only use up their integer range.
        key = graph.linear(x, Linear(self.key.weight, 0 * self.key.bias))
        mixed = graph.op("MatMul", graph.scores(query, key, *head_shape), value)
        return graph.linear(graph.reshape(graph.transpose(mixed, 1, 0, 2), -1, width), self.output)

    def in_windows(self, x: str, window: int) -> str:
        graph, width = self.graph, len(self.key.bias)
        mixed = graph.attention(
            graph.reshape(self.pooled(x, self.query), -1, self._queries(window), width),
            graph.reshape(graph.linear(x, self.key), -1, window, width),
            graph.reshape(graph.linear(x, self.value), -1, window, width),
            self.heads,
        )
        return graph.linear(graph.reshape(mixed, -1, width), self.output)

    def on_inputs(self, x: str, window: int) -> str:
        """For heads as wide as `x`, which can then serve as every head's keys and values.

        The key layer moves to the queries, as q . (x K) = (q K') . x, and the value layer to after
        the weighted sum. That saves two products on the largest maps.
        """
        graph, (inputs, width) = self.graph, self.key.weight.shape
        key, value = (
            np.tile(layer.weight, (self.heads, 1)) * _same_head(self.heads, inputs)
            for layer in (self.key, self.value)
        )
        unkey = Linear(key.T, 0 * self.key.bias).times(inputs**-0.5)
        if self.pools:
            query = graph.linear(self.pooled(x, self.query), unkey)
        else:
            query = graph.linear(x, self.query.then(unkey))
        query = graph.reshape(query, -1, self.heads * self._queries(window), inputs)
        x = graph.reshape(x, -1, window, inputs)
        scores = graph.op("Softmax", graph.op("MatMul", query, graph.transpose(x, 0, 2, 1)))
        mixed = graph.reshape(graph.op("MatMul", scores, x), -1, width)
        return graph.linear(mixed, Linear(value, self.value.bias).then(self.output))

    def _queries(self, window: int) -> int:
        return window // 4 if self.pools else window


def _same_head(heads: int, width: int) -> NDArray[np.bool_]:
    head = np.arange(heads * width) // width
    return np.equal.outer(head, head)
