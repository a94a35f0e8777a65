"""SAM's image encoder (Hiera and its neck), rearranged for a CPU."""

from typing import Any

import torch
from torch import Tensor, nn

from structrack.models.sam.layers import chain, nested_order, tokens


class ImageEncoder(nn.Module):
    """A normalised image (1, 3, S, S) to tokens at strides 16, 8 and 4.

    The first are in raster order; the others stay in the nested order that `MaskDecoder` expects.
    """

    def __init__(self, sam: Any) -> None:
        super().__init__()
        hiera, neck = sam.vision_encoder.backbone, sam.vision_encoder.neck
        side = sam.image_size // 4
        self.order = nested_order(side, levels=3)
        self.raster_order = nested_order(side // 4, levels=1).argsort()
        self.patches = hiera.patch_embed.projection
        self.position = hiera._get_pos_embed((side, side)).flatten(1, 2)[:, self.order]
        self.blocks = hiera.blocks
        self.stage_ends = hiera.stage_ends
        self.neck32, self.neck16 = chain(neck.convs[0]), chain(neck.convs[1])
        self.neck8 = chain(neck.convs[2], sam.mask_decoder.conv_s1)
        self.neck4 = chain(neck.convs[3], sam.mask_decoder.conv_s0)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x = tokens(self.patches(image))[:, self.order] + self.position
        stages = []
        for index, block in enumerate(self.blocks):
            x = _run_block(block, x)
            if index in self.stage_ends:
                stages.append(x)
        stride4, stride8, stride16, stride32 = stages
        features = self.neck16(stride16) + self.neck32(stride32).repeat_interleave(4, dim=1)
        return features[:, self.raster_order], self.neck8(stride8), self.neck4(stride4)


def _pool(x: Tensor) -> Tensor:
    """2x2 max pooling of nested tokens (B, N, C)."""
    return x.reshape(-1, 4, x.shape[2]).amax(1).reshape(x.shape[0], -1, x.shape[2])


def _run_block(block: Any, x: Tensor) -> Tensor:
    normed = block.layer_norm1(x)
    attention, width = block.attn, block.dim_out
    window = block.window_size**2 or x.shape[1]
    query, key, value = attention.qkv(normed).reshape(-1, window, 3 * width).split(width, dim=2)
    if block.query_stride:
        x, query = _pool(block.proj(normed)), _pool(query)
    heads = attention.num_attention_heads
    query, key, value = (
        part.reshape(*part.shape[:2], heads, -1).transpose(1, 2) for part in (query, key, value)
    )
    weights = torch.softmax(query @ key.transpose(2, 3) * attention.scale, dim=3)
    x = x + attention.proj((weights @ value).transpose(1, 2).reshape(1, -1, width))
    return torch.add(x, block.mlp(block.layer_norm2(x)))
