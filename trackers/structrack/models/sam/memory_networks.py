"""SAM's memory encoder and memory attention, split so that keys are computed once per memory."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe

from structrack.models.sam.layers import chain, linear, tokens


class _Rotation(nn.Module):
    """SAM's rotary position encoding of tokens (..., N, 256).

    Each pair of channels is split across the two halves, which is quicker than interleaving.
    Queries and keys are both reordered so, by `reorder`, and their products do not change.
    """

    def __init__(self, sam: Any) -> None:
        super().__init__()
        attention = sam.memory_attention
        cos, sin = attention.rotary_emb(sam.no_memory_embedding, attention.position_ids)
        self.cos = nn.Buffer(torch.cat([cos[0, :, ::2], cos[0, :, ::2]], dim=1))
        self.sin = nn.Buffer(torch.cat([-sin[0, :, ::2], sin[0, :, ::2]], dim=1))

    @staticmethod
    def reorder(projection: Any) -> nn.Linear:
        order = torch.arange(projection.out_features).reshape(-1, 2).T.flatten()
        return linear(projection.weight[order], projection.bias[order])

    def forward(self, x: Tensor) -> Tensor:
        first, second = torch.split(x, self.cos.shape[1] // 2, dim=-1)
        return x * self.cos + torch.cat([second, first], dim=-1) * self.sin


class MemoryEncoder(nn.Module):
    """Image tokens, a mask of probabilities (S, S) and an object pointer (256,) to one memory.

    Returns keys (layers, N, 256) and values (N, 64) for the image, then the same for the
    pointer's four tokens. The keys lack the encoding of age, which `age_keys` gives.
    """

    def __init__(self, sam: Any) -> None:
        super().__init__()
        self.sam, encoder = sam, sam.memory_encoder
        self.side = sam.image_size // 16
        self.project_features = chain(encoder.feature_projection)
        self.project_mask = chain(encoder.mask_downsampler.final_conv)
        self.project_values = chain(encoder.projection)
        shape = (1, sam.mem_dim, self.side, self.side)
        self.position = tokens(encoder.position_encoding(shape, "cpu", torch.float32))
        self.rotate = _Rotation(sam)
        self.keys = nn.ModuleList(
            _Rotation.reorder(layer.cross_attn_image.k_proj)
            for layer in sam.memory_attention.layers
        )

    def forward(
        self, features: Tensor, mask: Tensor, pointer: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        config, encoder = self.sam.config, self.sam.memory_encoder
        x = mask[None, None] * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc
        for layer in encoder.mask_downsampler.layers:
            x = layer(x)
        x = self.project_features(features) + self.project_mask(tokens(x))
        x = encoder.memory_fuser(x.transpose(1, 2).reshape(1, -1, self.side, self.side))
        values = self.project_values(tokens(x))
        pointer_values = pointer.reshape(1, -1, self.sam.mem_dim)
        keys = self.rotate(self._keys(values + self.position))
        return keys, values[0], self._keys(pointer_values), pointer_values[0]

    def age_keys(self) -> tuple[Tensor, Tensor]:
        """What to add to image keys and to pointer keys of age 1, 2, ..., along the first axis.

        The last entry for images marks the first frame.
        """
        sam = self.sam
        oldest = sam.config.max_object_pointers_in_encoder - 1
        fractions = torch.arange(1, oldest + 1) / oldest
        sines = get_1d_sine_pe(fractions, sam.hidden_dim)
        pointer_ages = sam.temporal_positional_encoding_projection_layer(sines)[:, None, None]
        bias = self._keys(torch.zeros(1, 1, sam.mem_dim))
        image, pointer = (
            torch.stack([self._keys(age) - bias for age in ages])
            for ages in (sam.memory_temporal_positional_encoding, pointer_ages)
        )
        return self.rotate(image), pointer

    def _keys(self, x: Tensor) -> Tensor:
        return torch.cat([project(x) for project in self.keys])


class MemoryAttention(nn.Module):
    """Image tokens (1, N, 256), conditioned on memory values (K, 64) and each layer's keys."""

    def __init__(self, sam: Any) -> None:
        super().__init__()
        side = sam.image_size // 16
        encoding = sam.vision_encoder.neck.position_encoding
        self.position = 0.1 * tokens(
            encoding((1, sam.hidden_dim, side, side), "cpu", torch.float32)
        )
        rotate = _Rotation(sam)
        self.layers = nn.ModuleList(_Layer(layer, rotate) for layer in sam.memory_attention.layers)
        self.norm = sam.memory_attention.layer_norm

    def forward(self, features: Tensor, values: Tensor, *keys: Tensor) -> Tensor:
        x = features + self.position
        for layer, layer_keys in zip(self.layers, keys, strict=True):
            x = layer(x, layer_keys, values)
        conditioned: Tensor = self.norm(x)
        return conditioned


class _Layer(nn.Module):
    """With one head, the value and output projections are a single one after the weighted sum."""

    def __init__(self, layer: Any, rotate: _Rotation) -> None:
        super().__init__()
        self.layer, self.rotate = layer, rotate
        own, cross = layer.self_attn, layer.cross_attn_image
        self.scale = own.scaling
        self.own_query, self.own_key = rotate.reorder(own.q_proj), rotate.reorder(own.k_proj)
        self.own_output = chain(own.v_proj, own.o_proj)
        self.cross_query = rotate.reorder(cross.q_proj)
        self.cross_output = chain(cross.v_proj, cross.o_proj)

    def forward(self, x: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        layer = self.layer
        normed = layer.layer_norm1(x)
        own_keys = self.rotate(self.own_key(normed))
        x = x + self.own_output(self._attend(self.own_query(normed), own_keys, normed))
        query = self.cross_query(layer.layer_norm2(x))
        x = x + self.cross_output(self._attend(query, keys, values))
        return torch.add(x, layer.linear2(layer.activation(layer.linear1(layer.layer_norm3(x)))))

    def _attend(self, query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return torch.softmax(self.rotate(query) @ keys.transpose(-1, -2) * self.scale, -1) @ values
