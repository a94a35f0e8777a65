"""Write timm's ResNet-18 as an ONNX graph, straight from its weights."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from safetensors.numpy import load_file

from structrack.models.cache import Checkpoint, cache_folder, cached
from structrack.models.runtime import Floats

CHECKPOINT = Checkpoint("timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf")
CACHE_NAME = "resnet18.a1_in1k-v1.onnx"  # count the version up when the graph changes
STAGE_CHANNELS = {"layer1": 64, "layer2": 128, "layer3": 256, "layer4": 512}
BATCH_NORM_EPSILON = 1e-5


def resnet_file() -> Path:
    """The cached graph, downloaded and built on first use."""
    return cached(CACHE_NAME, _write)


def _write(path: Path) -> None:
    advice = (
        f"Copy {CACHE_NAME} into {cache_folder()} from a machine that has it, "
        "or give your own ONNX file as the model."
    )
    weights = load_file(CHECKPOINT.download("model.safetensors", advice))
    onnx.save(_ResNetBuilder(weights).build(), path)


class _ResNetBuilder:
    """Each method appends nodes and returns the name of the tensor that they produce."""

    def __init__(self, weights: dict[str, Floats]) -> None:
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def build(self) -> onnx.ModelProto:
        x = self._node("Relu", [self._conv("image", "conv1", "bn1", stride=2)], "act1")
        x = self._node("MaxPool", [x], "maxpool", kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for stage in STAGE_CHANNELS:
            x = self._block(x, f"{stage}.0", f"{stage}.0", stride=1 if stage == "layer1" else 2)
            x = self._block(x, f"{stage}.1", stage, stride=1)
        self._node("Flatten", [self._node("GlobalAveragePool", [x], "average")], "pool")

        def tensor(name: str, *shape: int | None) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", *shape])

        maps = [tensor(stage, channels, None, None) for stage, channels in STAGE_CHANNELS.items()]
        inputs, outputs = [tensor("image", 3, None, None)], [*maps, tensor("pool", 512)]
        graph = helper.make_graph(self._nodes, "resnet18", inputs, outputs, self._constants)
        return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])

    def _block(self, x: str, block: str, output: str, stride: int) -> str:
        y = self._conv(x, f"{block}.conv1", f"{block}.bn1", stride)
        y = self._node("Relu", [y], f"{block}.act1")
        y = self._conv(y, f"{block}.conv2", f"{block}.bn2", stride=1)
        if stride > 1:
            x = self._conv(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        return self._node("Relu", [self._node("Add", [y, x], f"{block}.sum")], output)

    def _conv(self, x: str, conv: str, norm: str, stride: int) -> str:
        """A convolution with the batch norm after it folded in."""
        weights = self._weights
        deviation = np.sqrt(weights[f"{norm}.running_var"] + BATCH_NORM_EPSILON)
        gain = weights[f"{norm}.weight"] / deviation
        kernel = weights[f"{conv}.weight"] * gain[:, None, None, None]
        bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain
        names = [f"{conv}.weight", f"{conv}.bias"]
        self._constants += map(numpy_helper.from_array, (kernel, bias), names)
        pads = [kernel.shape[-1] // 2] * 4
        return self._node("Conv", [x, *names], norm, strides=[stride, stride], pads=pads)

    def _node(self, operator: str, inputs: list[str], output: str, **attributes: list[int]) -> str:
        node = helper.make_node(operator, inputs, [output])
        node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        self._nodes.append(node)
        return output
