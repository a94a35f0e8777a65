import onnx
import pytest

from structrack.models.sam.store import CHECKPOINT

pytest.importorskip("torch")
pytest.importorskip("transformers")

from structrack.models.sam.check import check_export
from structrack.models.sam.export import load_sam


@pytest.fixture
def sam():
    CHECKPOINT.download("config.json", "")
    return load_sam(CHECKPOINT.download("model.safetensors", "").parent, 256)


def test_the_export_follows_pytorch_until_the_memory_has_overflowed(sam, sam_export):
    check_export(sam, sam_export, frames=10)  # raises on any difference


def test_the_check_notices_a_wrong_encoding_of_age(sam, sam_export):
    sam.memory_temporal_positional_encoding.data = sam.memory_temporal_positional_encoding.flip(0)
    with pytest.raises(RuntimeError, match="float32 export differs from PyTorch"):
        check_export(sam, sam_export)


def test_int8_weights_cannot_saturate_on_avx2(sam_export):
    """AVX2 sums two products of a uint8 and a weight in an int16."""
    largest = [
        abs(onnx.numpy_helper.to_array(tensor).astype(int)).max()
        for path in sam_export.glob("*.int8.onnx")
        for tensor in onnx.load(path).graph.initializer
        if tensor.data_type == onnx.TensorProto.INT8
    ]
    assert len(largest) > 100
    assert 2 * 255 * max(largest) < 2**15
