"""SAM's image encoder (Hiera and its neck), rearranged for a CPU."""

from functools import reduce
from typing import Any

import torch
from torch import Tensor, nn

from structrack.models.sam.layers import chain, linear, tokens, unrolled_order


class ImageEncoder(nn.Module):
    """A normalised image (1, 3, S, S) to tokens at strides 16, 8 and 4.

    The first are in raster order; the others stay in the unrolled order that `MaskDecoder` expects.
    """

    def __init__(self, sam: Any) -> None:
        super().__init__()
        hiera, neck = sam.vision_encoder.backbone, sam.vision_encoder.neck
        side = sam.image_size // 4
        self.order = unrolled_order(side, levels=3)
        self.raster_order = unrolled_order(side // 4, levels=1).argsort()
        self.patches = hiera.patch_embed.projection
        self.position = hiera._get_pos_embed((side, side)).flatten(1, 2)[:, self.order]
        self.blocks = nn.ModuleList(map(_Block, hiera.blocks))
        self.stage_ends = hiera.stage_ends
        self.neck32, self.neck16 = chain(neck.convs[0]), chain(neck.convs[1])
        self.neck8 = chain(neck.convs[2], sam.mask_decoder.conv_s1)
        self.neck4 = chain(neck.convs[3], sam.mask_decoder.conv_s0)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x = tokens(self.patches(image))[:, self.order] + self.position
        stages = []
        for index, block in enumerate(self.blocks):
            x = block(x)
            if index in self.stage_ends:
                stages.append(x)
        stride4, stride8, stride16, stride32 = stages
        features = self.neck16(stride16) + torch.cat([self.neck32(stride32)] * 4, dim=1)
        return features[:, self.raster_order], self.neck8(stride8), self.neck4(stride4)


def _pool(x: Tensor) -> Tensor:
    """2x2 max pooling of unrolled tokens (1, N, C)."""
    return reduce(torch.maximum, torch.split(x, x.shape[1] // 4, dim=1))  # beats ReduceMax


class _Block(nn.Module):
    """A Hiera block, in a layout where onnxruntime's matrix products absorb the transpositions."""

    def __init__(self, block: Any) -> None:
        super().__init__()
        self.block = block
        parts = zip(block.attn.qkv.weight.chunk(3), block.attn.qkv.bias.chunk(3), strict=True)
        self.query, self.key, self.value = (linear(weight, bias) for weight, bias in parts)

    def forward(self, x: Tensor) -> Tensor:
        block, attention = self.block, self.block.attn
        windows = x.shape[1] // block.window_size**2 if block.window_size else 1
        heads = attention.num_attention_heads
        normed = block.layer_norm1(x)
        query, key, value = self.query(normed), self.key(normed), self.value(normed)
        if block.query_stride:
            x, query = _pool(block.proj(normed)), _pool(query)
        query, key, value = (
            part.reshape(-1, windows * heads, block.dim_out // heads)
            for part in (query, key, value)
        )
        scores = query.transpose(0, 1) @ key.permute(1, 2, 0) * attention.scale
        attended = torch.softmax(scores, dim=2) @ value.transpose(0, 1)
        x = x + attention.proj(attended.transpose(0, 1).reshape(x.shape))
        return torch.add(x, block.mlp(block.layer_norm2(x)))
