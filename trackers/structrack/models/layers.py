"""Read a checkpoint's layers, and write them as ONNX nodes. Tokens are the rows of (N, C)."""

from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from structrack.models.runtime import Floats

FLOAT = onnx.TensorProto.FLOAT
OPSET = 23  # the first with Attention and RotaryEmbedding
MICROSOFT = "com.microsoft"  # onnxruntime's own operators
LARGEST_WEIGHT = 64  # AVX2 sums two products of a uint8 and a weight in an int16

Operand = str | np.ndarray | np.generic  # a tensor's name, or a constant


class Linear(NamedTuple):
    weight: Floats  # (in, out)
    bias: Floats

    def then(self, after: "Linear") -> "Linear":
        """One layer that equals this one followed by `after`."""
        return Linear(self.weight @ after.weight, self.bias @ after.weight + after.bias)

    def times(self, gain: float | Floats) -> "Linear":
        return Linear(self.weight * gain, self.bias * gain)

    def split(self, parts: int) -> list["Linear"]:
        return list(map(Linear, np.split(self.weight, parts, 1), np.split(self.bias, parts)))


class Weights(NamedTuple):
    """The tensors whose names start with `prefix`; `weights / "layer"` narrows it."""

    tensors: dict[str, Floats]
    prefix: str = ""

    def __truediv__(self, name: object) -> "Weights":
        return Weights(self.tensors, f"{self.prefix}{name}.")

    def get(self, name: str) -> Floats:
        return self.tensors[self.prefix + name]

    def numbered(self) -> list["Weights"]:
        """The layers named 0, 1, ..."""
        names = (name.removeprefix(self.prefix) for name in self.tensors)
        numbers = {name.split(".")[0] for name in names if name[0].isdigit()}
        return [self / number for number in range(len(numbers))]

    def affine(self, name: str) -> tuple[Floats, Floats]:
        return self.get(f"{name}.weight"), self.get(f"{name}.bias")

    def linear(self, name: str) -> Linear:
        """A linear layer or a 1x1 convolution."""
        weight, bias = self.affine(name)
        return Linear(weight.reshape(len(weight), -1).T, bias)


class Graph:
    """Each method appends nodes and returns the name of the tensor that they produce."""

    def __init__(self, int8: bool) -> None:
        self.int8 = int8
        self._graph = onnx.GraphProto(name="structrack")
        self._quantised: dict[str, list[str]] = {}

    def input(self, name: str, shape: list[int | None], kind: int = FLOAT) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def indices(self, name: str) -> str:
        return self.input(name, [None], onnx.TensorProto.INT64)

    def finish(self, **outputs: str) -> onnx.ModelProto:
        for name, tensor in outputs.items():
            self._graph.node.append(helper.make_node("Identity", [tensor], [name]))
            self._graph.output.append(helper.make_tensor_value_info(name, FLOAT, None))
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(MICROSOFT, 1)]
        version = helper.find_min_ir_version_for(opsets, ignore_unknown=True)
        return helper.make_model(self._graph, opset_imports=opsets, ir_version=version)

    def node(self, operator: str, count: int, *inputs: Operand, **attributes: Any) -> list[str]:
        """An operator with `count` outputs."""
        outputs = [f"{operator}{len(self._graph.node)}.{index}" for index in range(count)]
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        self._graph.node.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def op(self, operator: str, *inputs: Operand, **attributes: Any) -> str:
        return self.node(operator, 1, *inputs, **attributes)[0]

    def add(self, first: Operand, second: Operand) -> str:
        return self.op("Add", first, second)

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, np.array(shape, np.int64))

    def transpose(self, x: str, *axes: int) -> str:
        return self.op("Transpose", x, perm=axes)

    def split(self, x: str, parts: int, axis: int) -> list[str]:
        return self.node("Split", parts, x, num_outputs=parts, axis=axis)

    def norm(self, x: str, affine: tuple[Floats, Floats], epsilon: float = 1e-5) -> str:
        return self.op("LayerNormalization", x, *affine, epsilon=epsilon)

    def linear(self, x: str, layer: Linear) -> str:
        """In int8, `x` is scaled as the graph runs, once for all the layers that read it."""
        if not self.int8:
            return self.add(self.op("MatMul", x, layer.weight), layer.bias)
        if x not in self._quantised:
            self._quantised[x] = self.node("DynamicQuantizeLinear", 3, x)
        integers, scale, zero = self._quantised[x]
        return self.integer_linear(integers, scale, zero, layer)

    def integer_linear(self, x: str, scale: Operand, zero: Operand, layer: Linear) -> str:
        """`layer` of (x - zero) * scale, for uint8 `x`, with 7-bit weights scaled per output."""
        steps = np.maximum(np.abs(layer.weight).max(0), 1e-12) / LARGEST_WEIGHT
        weight = np.rint(layer.weight / steps).astype(np.int8)
        inputs = x, weight, scale, steps, zero, "", layer.bias
        return self.op("MatMulIntegerToFloat", *inputs, domain=MICROSOFT)

    def perceptron(self, x: str, weights: Weights, activation: str = "Relu") -> str:
        hidden = (f"layers.{index}" for index in range(len((weights / "layers").numbered())))
        for name in ("proj_in", *hidden):
            x = self.op(activation, self.linear(x, weights.linear(name)))
        return self.linear(x, weights.linear("proj_out"))

    def attention(self, query: str, key: str, value: str, heads: int) -> str:
        """Multi-head attention within each batch of (B, N, C)."""
        return self.op("Attention", query, key, value, q_num_heads=heads, kv_num_heads=heads)

    def scores(self, query: str, key: str, *head_shape: int) -> str:
        """Attention's weights, from scaled queries (N, C) and keys (K, C).

        With `head_shape`, which is (heads, C / heads), the queries are (heads, N, C / heads).
        In int8 the product is of integers too. The weights stay floats: most are below 1 / 255.
        """
        if self.int8:
            largest = self.op("ReduceMax", self.op("Abs", key), keepdims=0)
            step = self.op("Div", largest, np.float32(LARGEST_WEIGHT))
            # onnxruntime 1.23 lacks the standard operator in this opset.
            key = self.op("QuantizeLinear", key, step, np.int8(0), domain=MICROSOFT)
        key = self.reshape(self.transpose(key, 1, 0), *head_shape or [0], -1)
        if self.int8:
            products = self.op("DynamicQuantizeMatMul", query, key, step, domain=MICROSOFT)
        else:
            products = self.op("MatMul", query, key)
        return self.op("Softmax", products)

    def _constant(self, value: np.ndarray | np.generic) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name
