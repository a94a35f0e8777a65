"""SAM's prompt encoder and mask decoder, giving every candidate mask."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from structrack.models.sam.layers import linear, unrolled_order


class MaskDecoder(nn.Module):
    """Image tokens, points (P, 2) and labels (P,) to SAM's four candidates.

    Returns mask logits (4, S/4, S/4), IoUs (4,), object pointers (4, 256) and the object logit.
    """

    def __init__(self, sam: Any) -> None:
        super().__init__()
        self.prompts, self.decoder = sam.prompt_encoder, sam.mask_decoder
        self.pointer = sam.object_pointer_proj
        self.position = sam.get_image_wide_positional_embeddings()
        self.side = sam.image_size // 4
        self.raster_order = unrolled_order(self.side, levels=3).argsort()
        self.order = unrolled_order(self.side // 4, levels=1)
        self.upscale8 = _Upscaling(self.decoder.upscale_conv1)
        self.upscale4 = _Upscaling(self.decoder.upscale_conv2)

    def forward(
        self, features: Tensor, stride8: Tensor, stride4: Tensor, points: Tensor, labels: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        decoder = self.decoder
        learned = [decoder.obj_score_token, decoder.iou_token, decoder.mask_tokens]
        queries = torch.cat([*(token.weight for token in learned), self._embed(points, labels)])
        features = features + self.prompts.no_mask_embed.weight
        queries, features = decoder.transformer(
            queries[None, None], features.transpose(1, 2), self.position, None
        )
        object_token, iou_token, *mask_tokens = queries[0, :, :6].split(1, dim=1)

        x = self.upscale8(features[0][:, self.order]) + stride8
        norm = decoder.upscale_layer_norm
        x = gelu(torch.layer_norm(x, norm.normalized_shape, norm.weight, norm.bias, norm.eps))
        x = gelu(self.upscale4(x) + stride4)
        heads = zip(decoder.output_hypernetworks_mlps, mask_tokens, strict=True)
        filters = torch.cat([head(token) for head, token in heads], dim=1)
        logits = (x[0] @ filters[0].T)[self.raster_order].T
        return (
            logits.reshape(-1, self.side, self.side),
            decoder.iou_prediction_head(iou_token).flatten(),
            self.pointer(torch.cat(mask_tokens, dim=1))[0],
            decoder.pred_obj_score_head(object_token).flatten(),
        )

    def _embed(self, points: Tensor, labels: Tensor) -> Tensor:
        """Label -1 is padding, 0 background, 1 target, and 2 and 3 a box's corners."""
        prompts = self.prompts
        position = prompts.shared_embedding((points + 0.5) / prompts.input_image_size)
        kinds = torch.cat([prompts.not_a_point_embed.weight, prompts.point_embed.weight])
        return torch.add(kinds[labels + 1], position * (labels >= 0)[:, None])


class _Upscaling(nn.Module):
    """A 2x2 transposed convolution of unrolled tokens, (1, N, C) to (1, 4 * N, D)."""

    def __init__(self, convolution: Any) -> None:
        super().__init__()
        kernels = convolution.weight.permute(2, 3, 1, 0).flatten(0, 1)
        self.corners = nn.ModuleList(linear(kernel, convolution.bias) for kernel in kernels)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([corner(x) for corner in self.corners], dim=1)
