"""Building blocks shared by the exported networks."""

import torch
from torch import Tensor, nn


def linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.weight, layer.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias.contiguous())
    return layer


def chain(*layers: nn.Linear | nn.Conv2d) -> nn.Linear:
    """One linear layer that equals linear layers or 1x1 convolutions applied in turn."""
    weight, bias = torch.eye(layers[0].weight.shape[1]), torch.zeros(layers[0].weight.shape[1])
    for layer in layers:
        assert layer.bias is not None
        weight, bias = layer.weight.flatten(1) @ weight, layer.weight.flatten(1) @ bias + layer.bias
    return linear(weight, bias)


def tokens(planes: Tensor) -> Tensor:
    """(1, C, H, W) to (1, H * W, C)."""
    return planes.flatten(2).transpose(1, 2)


def nested_order(side: int, levels: int) -> Tensor:
    """Raster indices of a square grid, ordered so that 2x2 cells are runs, `levels` times over.

    In this order a window is a slice, and 2x2 pooling or upscaling needs no transposition.
    """
    order = torch.arange(side * side).reshape(side, side, 1)
    for _ in range(levels):
        side //= 2
        order = order.reshape(side, 2, side, 2, -1).transpose(1, 2).flatten(2)
    return order.flatten()
