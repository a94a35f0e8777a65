import os

import numpy as np
import onnx
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file
from skimage import data

from structrack.models import backbone, resnet
from structrack.models.backbone import Backbone

OUTPUTS = ["layer1", "layer2", "layer3", "layer4", "pool"]
CREATE = "from structrack.models.backbone import Backbone; Backbone(None, ['pool'])"


@pytest.fixture(scope="module")
def weights():
    return load_file(resnet.CHECKPOINT.download("model.safetensors", ""))


def random_images(count, height, width):
    return np.random.default_rng(0).integers(0, 256, (count, height, width, 3), np.uint8)


def plain_normalise(bgr):
    return (bgr[..., ::-1] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]


def plain_resnet(weights, bgr):
    """ResNet-18 on one (H, W, 3) image, in float64 and with the batch norms left apart."""

    def windows(x, size, stride):
        padded = np.pad(x, [(size // 2, size // 2)] * 2 + [(0, 0)])
        return sliding_window_view(padded, (size, size), (0, 1))[::stride, ::stride]

    def conv(x, name, stride=1):
        kernel = weights[f"{name}.weight"]
        return np.tensordot(windows(x, kernel.shape[-1], stride), kernel, ([2, 3, 4], [1, 2, 3]))

    def norm(x, name):
        x = (x - weights[f"{name}.running_mean"]) / np.sqrt(weights[f"{name}.running_var"] + 1e-5)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    x = norm(conv(plain_normalise(bgr), "conv1", 2), "bn1").clip(0)
    x = windows(x, 3, 2).max((3, 4))
    results = []
    for stage in OUTPUTS[:4]:
        for block in (f"{stage}.0", f"{stage}.1"):
            stride = 2 if f"{block}.downsample.0.weight" in weights else 1
            y = norm(conv(x, f"{block}.conv1", stride), f"{block}.bn1").clip(0)
            y = norm(conv(y, f"{block}.conv2"), f"{block}.bn2")
            if stride == 2:
                x = norm(conv(x, f"{block}.downsample.0", 2), f"{block}.downsample.1")
            x = (x + y).clip(0)
        results.append(x.transpose(2, 0, 1))
    return [*results, x.mean((0, 1))]


def write_user_model(path, shape="N, 3, H, W", factor=2.0):
    """A network with a hidden tensor, "fc7": each channel's mean times `factor`."""
    text = f"""
        <ir_version: 8, opset_import: ["" : 13]>
        net (float[{shape}] data) => (float[N, 3] prob) <float factor = {{{factor}}}> {{
            mean = ReduceMean<axes = [2, 3], keepdims = 0>(data)
            fc7 = Mul(mean, factor)
            prob = Softmax(fc7)
        }}"""
    onnx.save(onnx.parser.parse_model(text), path)
    return path


def test_the_graph_equals_a_plain_resnet(weights):
    images = np.stack([data.astronaut()[60:135, 170:271], data.coffee()[100:175, 200:301]])
    results = Backbone(None, OUTPUTS).run(images)
    for index, image in enumerate(images):
        for result, expected in zip(results, plain_resnet(weights, image), strict=True):
            assert result.dtype == np.float32
            np.testing.assert_allclose(result[index], expected, atol=1e-3)


def test_the_pooled_features_recognise_a_cat(weights):
    (pooled,) = Backbone(None, ["pool"]).run(data.chelsea()[None, ..., ::-1])
    imagenet_cats = range(281, 286)
    assert np.argmax(weights["fc.weight"] @ pooled[0] + weights["fc.bias"]) in imagenet_cats


def test_outputs_come_in_the_order_asked_for_any_batch_and_size():
    network = Backbone(None, ["layer2", "layer1"], "CPUExecutionProvider", threads=2)
    assert network.input_size is None
    images = random_images(backbone.BATCH_LIMIT + 3, 17, 40)
    deep, shallow = network.run(images)
    assert (deep.shape, shallow.shape) == ((len(images), 128, 3, 5), (len(images), 64, 5, 10))
    np.testing.assert_allclose(deep[-1:], network.run(images[-1:])[0], atol=1e-4)
    assert network.run(random_images(1, 1, 1))[0].shape == (1, 128, 1, 1)


def test_nothing_deeper_than_the_outputs_is_kept():
    graph = backbone._cut(resnet.resnet_file(), ["layer1", "layer2"]).graph
    assert sum(node.op_type == "Conv" for node in graph.node) == 1 + 4 + 5


def test_a_second_backbone_shares_the_session():
    assert Backbone(None, ["layer1"])._session is Backbone(None, ["layer1"])._session


@pytest.mark.parametrize(
    ("shape", "size"), [("N, 3, H, W", None), ("1, 3, 6, 8", (8, 6)), ("2, 3, 6, 8", (8, 6))]
)
def test_a_hidden_tensor_of_a_users_model(tmp_path, shape, size):
    network = Backbone(write_user_model(tmp_path / "net.onnx", shape), ["fc7"])
    images = random_images(5, 6, 8)
    assert network.input_size == size
    expected = 2 * plain_normalise(images).mean((1, 2))
    np.testing.assert_allclose(network.run(images)[0], expected, atol=1e-5)


def test_an_old_model_that_lists_its_weights_as_inputs(tmp_path):
    path = write_user_model(tmp_path / "net.onnx")
    model = onnx.load(path)
    model.ir_version = 3
    model.graph.input.append(onnx.helper.make_tensor_value_info("factor", 1, []))
    onnx.save(model, path)
    assert Backbone(path, ["fc7"]).run(random_images(2, 4, 4))[0].shape == (2, 3)


def test_a_rewritten_file_is_read_again(tmp_path):
    path, images = write_user_model(tmp_path / "net.onnx"), random_images(1, 4, 4)
    (before,) = Backbone(path, ["fc7"]).run(images)
    os.utime(write_user_model(path, factor=4.0), (1, 1))
    np.testing.assert_allclose(Backbone(path, ["fc7"]).run(images)[0], 2 * before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outputs": ["layer5"]}, "no tensor 'layer5'.*layer4, pool"),
        ({"outputs": []}, "one or more names"),
        ({"outputs": "pool"}, "one or more names"),
        ({"provider": "abacus"}, "'abacus' is not available.*CPUExecutionProvider"),
        ({"threads": 0}, "at least 1"),
        ({"model": "missing.onnx"}, "no ONNX file"),
        ({"model": __file__}, "Cannot read"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Backbone(**{"model": None, "outputs": ["pool"], **options})


def test_bad_inputs_are_refused(tmp_path):
    with pytest.raises(ValueError, match=r"one float32 input \(N, 3, H, W\)"):
        Backbone(write_user_model(tmp_path / "nhwc.onnx", "1, 6, 8, 3"), ["fc7"])
    network = Backbone(write_user_model(tmp_path / "net.onnx", "1, 3, 6, 8"), ["fc7"])
    with pytest.raises(ValueError, match=r"\(8, 6\), not \(6, 8\)"):
        network.run(random_images(1, 8, 6))
    images = random_images(1, 6, 8)
    for bad in (images[0], images[:0], images[..., :1], images / 255):
        with pytest.raises(ValueError, match="uint8"):
            network.run(bad)


def test_without_network_or_cache_the_error_says_how_to_supply_a_file(python, tmp_path):
    empty = {"STRUCTRACK_CACHE": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    run = python("-c", CREATE, env=empty | {"HF_HUB_OFFLINE": "1"})
    assert "RuntimeError: Cannot download timm/resnet18.a1_in1k" in run.err
    assert f"Copy {resnet.CACHE_NAME} into {tmp_path}" in run.err


def test_once_cached_neither_the_hub_nor_pytorch_is_loaded(python):
    resnet.resnet_file()
    run = python("-c", f"{CREATE}; import sys; print(*sys.modules)")
    assert not {"huggingface_hub", "torch"} & set(run.succeeded().split())
