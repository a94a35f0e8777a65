"""The graphs against transformers' own model, given the same sizes and windows."""

import cv2
import numpy as np
import onnx
import pytest
from skimage import data

from structrack.models.runtime import normalise
from structrack.models.sam.export import write_export
from structrack.models.sam.memory import MAX_MEMORIES
from structrack.models.sam.network import Network
from structrack.models.sam.store import CHECKPOINT

# The largest mean error of a mask's logits, relative to their spread. transformers rounds its
# memories to bfloat16, so even float32 is not exact.
FLOAT_TOLERANCE, INT8_TOLERANCE = 0.005, 0.3


@pytest.fixture(scope="module")
def torch():
    torch = pytest.importorskip("torch")
    torch.set_num_threads(1)  # its threads spin, which is slow beside other tests
    return torch


@pytest.fixture(scope="module")
def load_reference(torch):
    transformers = pytest.importorskip("transformers")
    CHECKPOINT.download("config.json", "")
    weights = CHECKPOINT.download("model.safetensors", "").parent

    def load(size, blocks=None):
        """The published model, or a random one with `blocks` in its stages."""
        config = transformers.Sam2VideoConfig.from_pretrained(weights)
        config.image_size = config.prompt_encoder_config.image_size = size
        config.memory_attention_rope_feat_sizes = [size // 16] * 2
        config.vision_config.backbone_feature_sizes = [[size // n] * 2 for n in (4, 8, 16)]
        hiera = config.vision_config.backbone_config
        hiera.window_size_per_stage = [8, 4, size // 16, size // 32]
        if blocks:
            hiera.blocks_per_stage, hiera.global_attention_blocks = blocks, []
            torch.manual_seed(0)
            model = transformers.Sam2VideoModel(config)
        else:
            model = transformers.Sam2VideoModel.from_pretrained(weights, config=config)
        return model.eval().requires_grad_(False)

    return load


def clip(width, height, frames):
    """A pan across a photograph of a coffee cup, and the cup's first box."""
    photograph = cv2.cvtColor(data.coffee(), cv2.COLOR_RGB2BGR)
    views = (photograph[:, left : left + 400] for left in range(100, 100 - 6 * frames, -6))
    crops = [cv2.resize(view, (width, height), interpolation=cv2.INTER_AREA) for view in views]
    return np.stack(crops), np.float32([70, 16, 242, 290]) * ([width, height] * 2) / 400


def track_with_pytorch(torch, sam, crops, box):
    from transformers import Sam2VideoInferenceSession

    session = Sam2VideoInferenceSession(dtype=torch.float32)
    corners = torch.from_numpy(np.float32([box[:2], box[:2] + box[2:] - 1]))
    prompt = {"point_coords": corners[None, None], "point_labels": torch.tensor([[[2, 3]]])}
    session.add_point_inputs(session.obj_id_to_idx(0), 0, prompt)
    session.obj_with_new_inputs = [0]
    return [sam(session, frame=frame) for frame in torch.from_numpy(normalise(crops))]


def largest_error(network, crops, box, references):
    """Candidates of near-equal score may swap places, so this follows PyTorch's choices."""
    prediction = network.prompt(network.encode(crops[0]), box)
    # After a box, SAM remembers candidate 0's pointer even if it takes another's mask.
    first = network.memorise(prediction, 0, prediction.crop_logits(prediction.best) > 0)
    bank = network.new_bank(first, MAX_MEMORIES, spacing=1)
    worst = 0
    for index, (crop, reference) in enumerate(zip(crops, references, strict=True)):
        if index:
            prediction = network.predict(network.encode(crop), bank)
        logits, score = reference.pred_masks[0, 0].numpy(), reference.object_score_logits.item()
        errors = np.abs(prediction.logits - logits).mean((1, 2)) / logits.std()
        worst = max(worst, errors.min(), abs(prediction.object_score / score - 1))
        if index:
            bank.add(network.memorise(prediction, errors.argmin()))
    return worst


@pytest.mark.parametrize(("size", "frames"), [(128, 10), (192, 3), (256, 3), (384, 3), (512, 2)])
def test_it_tracks_as_pytorch_does(torch, load_reference, size, frames):
    crops, box = clip(size, size, frames)
    references = track_with_pytorch(torch, load_reference(size), crops, box)
    for precision, tolerance in (("float32", FLOAT_TOLERANCE), ("int8", INT8_TOLERANCE)):
        network = Network(size=size, precision=precision)
        assert largest_error(network, crops, box, references) < tolerance


def test_the_comparison_notices_a_wrong_encoding_of_age(torch, load_reference):
    sam, (crops, box) = load_reference(128), clip(128, 128, 4)
    sam.memory_temporal_positional_encoding.data = sam.memory_temporal_positional_encoding.flip(0)
    references = track_with_pytorch(torch, sam, crops, box)
    network = Network(size=128, precision="float32")
    assert largest_error(network, crops, box, references) > FLOAT_TOLERANCE


def assert_same_features(torch, sam, network):
    crops, _ = clip(*network.shape[::-1], frames=1)
    expected = sam.vision_encoder(torch.from_numpy(normalise(crops))).fpn_hidden_states[-1]
    expected = expected.flatten(2).transpose(1, 2).numpy()
    np.testing.assert_allclose(
        network.encode(crops[0]).features, expected, atol=1e-3 * expected.std()
    )


def test_an_oblong_crop_is_encoded_as_pytorch_does(torch, load_reference, monkeypatch):
    from transformers.models.sam2 import modeling_sam2 as hiera

    # Its windows are square, so make those of the last two stages the whole map.
    split, join = hiera.window_partition, hiera.window_unpartition
    monkeypatch.setattr(hiera, "window_partition", lambda x, n: split(x, n) if n <= 8 else (x, 0))
    monkeypatch.setattr(
        hiera, "window_unpartition", lambda x, n, *a: join(x, n, *a) if n <= 8 else x
    )
    network = Network(size=(224, 128), precision="float32")
    assert_same_features(torch, load_reference(1024), network)


def test_an_oblong_crop_has_the_positions_of_pytorch(torch, load_reference):
    sam, tables = load_reference(128), Network(size=(224, 128))._grid.tables
    sam.prompt_encoder.image_embedding_size = (8, 14)
    sam.config.memory_attention_rope_feat_sizes = [14, 8]
    places = sam.memory_attention.precompute_positions(sam.config)
    cos, sin = sam.memory_attention.rotary_emb(sam.no_memory_embedding, places)
    where = (1, 0, 8, 14), "cpu", torch.float32
    planes = {
        "image_position": 0.1 * sam.vision_encoder.neck.position_encoding(*where),
        "memory_position": sam.memory_encoder.position_encoding(*where),
        "decoder_position": sam.get_image_wide_positional_embeddings(),
    }
    expected = {name: table[0].flatten(1).T for name, table in planes.items()}
    for name, table in (expected | {"cos": cos[..., ::2], "sin": sin[..., ::2]}).items():
        np.testing.assert_allclose(tables[name], table, atol=1e-4, err_msg=name)


def test_the_checkpoint_sets_the_depth(torch, load_reference, tmp_path):
    sam = load_reference(128, blocks=[2, 1, 3, 1])
    sam.save_pretrained(tmp_path)
    write_export(tmp_path, tmp_path / "export")
    network = Network(size=128, precision="float32", export=tmp_path / "export")
    assert_same_features(torch, sam, network)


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
