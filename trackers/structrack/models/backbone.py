"""Deep features from the default ResNet-18 or from any ONNX image network."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx.utils import Extractor

from structrack.models.resnet import resnet_file
from structrack.models.runtime import Floats, normalise, open_session, resolve_provider

BATCH_LIMIT = 8  # images per pass; 64 crops of 224 px at once would take several hundred MB


class Backbone:
    """Computes the tensors `outputs` of a network, and nothing deeper.

    With `model` None it is ResNet-18, whose outputs are "layer1" to "layer4" (strides 4 to 32)
    and "pool". Otherwise it is an ONNX file that takes ImageNet-normalised RGB (N, 3, H, W), and
    any of its tensors can be an output. `input_size` is (w, h) if the graph fixes it, else None.
    """

    def __init__(
        self, model: Path | None, outputs: Sequence[str], provider: str = "cpu", threads: int = 1
    ) -> None:
        provider = resolve_provider(provider)  # fail before a download
        if isinstance(outputs, str) or not outputs:
            raise ValueError(f"outputs must be a list of one or more names, not {outputs!r}.")
        path = resnet_file() if model is None else Path(model).expanduser().resolve()
        if not path.is_file():
            raise ValueError(f"There is no ONNX file at {path}.")
        self._outputs = list(outputs)
        names = tuple(sorted(set(outputs)))
        self._session = _shared_session(path, path.stat().st_mtime_ns, names, provider, threads)
        image = self._session.get_inputs()[0]
        self._input_name = image.name
        shape = image.shape or [None] * 4  # a graph need not declare its shapes
        batch, _, height, width = (n if isinstance(n, int) and n > 0 else None for n in shape)
        self._fixed_batch = batch
        self.input_size: tuple[int, int] | None = (width, height) if width and height else None

    def run(self, images: NDArray[np.uint8]) -> list[Floats]:
        """uint8 BGR (N, H, W, 3) to one array per output, (N, C, h, w) or (N, D)."""
        if images.dtype != np.uint8 or images.ndim != 4 or images.shape[3] != 3 or not images.size:
            raise ValueError(
                f"images must be non-empty uint8 (N, H, W, 3), not {images.dtype} {images.shape}."
            )
        size = (images.shape[2], images.shape[1])
        if self.input_size not in (None, size):
            raise ValueError(f"This model takes images of (w, h) = {self.input_size}, not {size}.")
        step = self._fixed_batch or BATCH_LIMIT
        passes = [self._run_batch(images[i : i + step]) for i in range(0, len(images), step)]
        return [np.concatenate(parts, dtype=np.float32) for parts in zip(*passes, strict=True)]

    def _run_batch(self, images: NDArray[np.uint8]) -> list[Floats]:
        count = len(images)
        if self._fixed_batch:
            images = np.resize(images, (self._fixed_batch, *images.shape[1:]))
        results = self._session.run(self._outputs, {self._input_name: normalise(images)})
        return [result[:count] for result in results]


@lru_cache(maxsize=4)
def _shared_session(
    path: Path, _modified: int, outputs: tuple[str, ...], provider: str, threads: int
) -> onnxruntime.InferenceSession:
    """Sessions hold no state between runs, so the trackers of a process share them."""
    return open_session(_cut(path, outputs).SerializeToString(), provider, threads)


def _cut(path: Path, outputs: Sequence[str]) -> onnx.ModelProto:
    """The part of the graph that `outputs` depend on; onnxruntime would run all of it."""
    try:
        model = onnx.load(path)
    except Exception as error:  # each of ONNX's formats has its own parse error
        raise ValueError(f"Cannot read {path} as an ONNX model: {error}") from error
    graph = model.graph
    image = _image_input(graph, path)
    tensors = [name for node in graph.node for name in node.output]
    for name in outputs:
        if name not in tensors:
            close = get_close_matches(name, tensors)
            hint = f" Similar tensors: {', '.join(close)}." if close else ""
            declared = ", ".join(output.name for output in graph.output)
            raise ValueError(f"{path.name} has no tensor {name!r}; it outputs {declared}.{hint}")
    # The extractor needs an entry for each output; onnxruntime infers the types.
    graph.value_info.extend(map(onnx.helper.make_empty_tensor_value_info, outputs))
    model.ir_version = max(model.ir_version, 4)  # before 4, weights had to be inputs too
    return Extractor(model).extract_model([image], list(outputs))


def _image_input(graph: onnx.GraphProto, path: Path) -> str:
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [value for value in graph.input if value.name not in weights]
    if len(inputs) == 1:
        tensor = inputs[0].type.tensor_type
        shape = [dimension.dim_value for dimension in tensor.shape.dim]  # 0 where it is free
        is_planar = not shape or (len(shape) == 4 and shape[1] in (0, 3))
        if is_planar and tensor.elem_type == onnx.TensorProto.FLOAT:
            return str(inputs[0].name)
    found = ", ".join(map(onnx.helper.printable_value_info, inputs)) or "none"
    raise ValueError(f"{path.name} must take one float32 input (N, 3, H, W); it takes {found}.")
