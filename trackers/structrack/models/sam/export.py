"""Export SAM to a folder: `python -m structrack.models.sam.export WEIGHTS SIZE FOLDER`."""

import logging
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn
from transformers import Sam2VideoConfig, Sam2VideoModel

from structrack.models.sam.check import check_export
from structrack.models.sam.image_encoder import ImageEncoder
from structrack.models.sam.mask_decoder import MaskDecoder
from structrack.models.sam.memory_networks import MemoryAttention, MemoryEncoder


def load_sam(weights: Path, size: int) -> Any:
    """transformers' model, set up for images of `size` pixels."""
    config: Any = Sam2VideoConfig.from_pretrained(weights)
    config.image_size = config.prompt_encoder_config.image_size = size
    config.memory_attention_rope_feat_sizes = [size // 16] * 2
    config.vision_config.backbone_feature_sizes = [[size // stride] * 2 for stride in (4, 8, 16)]
    # The last two stages' windows, of 14 and 7 tokens, would be mostly padding on so small a grid.
    config.vision_config.backbone_config.window_size_per_stage = [8, 4, size // 16, size // 32]
    model = Sam2VideoModel.from_pretrained(weights, config=config, attn_implementation="eager")
    return model.requires_grad_(False)


def write_graphs(sam: Any, folder: Path) -> None:
    image_encoder, decoder = ImageEncoder(sam), MaskDecoder(sam)
    memory_encoder, attention = MemoryEncoder(sam), MemoryAttention(sam)
    image = torch.zeros(1, 3, sam.image_size, sam.image_size)
    features, stride8, stride4 = image_encoder(image)
    frame = {"features": features, "mask": image[0, 0], "pointer": features[0, 0]}
    keys, values, _, _ = memory_encoder(**frame)
    memory = {"values": values} | {f"keys{layer}": key for layer, key in enumerate(keys)}
    prompt = {"points": torch.zeros(3, 2), "labels": torch.tensor([2, 3, -1])}
    maps = {"features": features, "stride8": stride8, "stride4": stride4}

    _write_graph(folder, "image_encoder", image_encoder, {"image": image}, {})
    _write_graph(folder, "memory_encoder", memory_encoder, frame, {})
    _write_graph(folder, "memory_attention", attention, {"features": features}, memory)
    _write_graph(folder, "mask_decoder", decoder, maps, prompt)
    image_ages, pointer_ages = memory_encoder.age_keys()
    np.savez(
        folder / "embeddings.npz",
        no_memory=sam.no_memory_embedding.numpy(),
        image_ages=image_ages.numpy(),
        pointer_ages=pointer_ages.numpy(),
    )


def _write_graph(
    folder: Path, name: str, network: nn.Module, fixed: dict[str, Tensor], free: dict[str, Tensor]
) -> None:
    """Trace `network` on example inputs; those in `free` may have any length."""
    inputs = fixed | free
    path = folder / f"{name}.float32.onnx"
    torch.onnx.export(
        network.eval().requires_grad_(False),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        dynamic_axes={key: {0: "length"} for key in free},
        opset_version=20,
        dynamo=False,  # plain tracing is enough for these graphs, and takes seconds
    )
    quantize_dynamic(
        path,
        folder / f"{name}.int8.onnx",
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        reduce_range=True,  # with 8-bit weights, sums saturate on CPUs without VNNI
    )


def main(weights: Path, size: int, folder: Path) -> None:
    # Keep a failure's message clear of the libraries' deprecation notices.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.set_grad_enabled(False)
    sam = load_sam(weights, size)
    folder.mkdir()
    write_graphs(sam, folder)
    check_export(sam, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
