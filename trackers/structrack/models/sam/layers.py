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


def unrolled_order(side: int, levels: int) -> Tensor:
    """Raster indices of a square grid, sorted by place in a 2x2 cell, `levels` times over.

    The four quarters of the result are the four corners of each cell, and each quarter is
    unrolled in turn. Pooling and windows then need only a reshape.
    """
    order = torch.arange(side * side).reshape(1, side, side)
    for _ in range(levels):
        side //= 2
        order = order.reshape(-1, side, 2, side, 2).permute(0, 2, 4, 1, 3)
    return order.flatten()
