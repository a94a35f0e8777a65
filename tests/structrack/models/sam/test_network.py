from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import onnxruntime
import pytest
from skimage import data

from structrack.models.sam import network as network_module
from structrack.models.sam.network import Network, Points

BACKGROUND = cv2.cvtColor(data.rocket(), cv2.COLOR_RGB2BGR)
TEXTURES = [cv2.cvtColor(image, cv2.COLOR_RGB2BGR) for image in (data.chelsea(), data.coffee())]


def scene(shape, step):
    """A crop with two textured ellipses that move, and their masks."""
    height, width = shape
    crop, masks = cv2.resize(BACKGROUND, (width, height)), []
    for texture, (x, y) in zip(TEXTURES, [(0.22, 0.3), (0.68, 0.65)], strict=True):
        centre, axes = (int(x * width) + 3 * step, int(y * height)), (width // 7, height // 6)
        mask = cv2.ellipse(np.zeros(shape, np.uint8), centre, axes, 0, 0, 360, 1, -1) > 0
        crop[mask] = np.roll(cv2.resize(texture, (width, height)), 3 * step, axis=1)[mask]
        masks.append(mask)
    return crop, masks


def overlap(prediction, mask):
    found = prediction.crop_logits(prediction.best) > 0
    return np.sum(found & mask) / np.sum(found | mask)


def follow(network, target, steps=3):
    crop, masks = scene(network.shape, 0)
    bank = network.new_bank(network.introduce(network.encode(crop), masks[target])[1])
    for step in range(1, steps + 1):
        prediction = network.predict(network.encode(scene(network.shape, step)[0]), bank)
        bank.add(network.memorise(prediction, prediction.best))
    return prediction


@pytest.fixture(scope="module")
def network(sam_export):
    return Network(size=192)


@pytest.mark.parametrize("size", [128, 192, (320, 160), (160, 288)])
def test_each_bank_finds_its_own_target_in_a_shared_encoding(size):
    network = Network(size=size)
    crop, masks = scene(network.shape, 0)
    first = network.encode(crop)
    boxes = (cv2.boundingRect(mask.view(np.uint8)) for mask in masks)
    banks = [network.new_bank(network.introduce(first, box)[1]) for box in boxes]
    crop, masks = scene(network.shape, 2)
    encoding = network.encode(crop)
    for bank, mask in zip(banks, masks, strict=True):
        assert overlap(network.predict(encoding, bank), mask) > 0.7  # the other target gives 0


def test_points_include_and_exclude():
    network = Network(size=320)
    crop, (first, second) = scene(network.shape, 0)
    encoding, one, other = network.encode(crop), (70, 96), (218, 208)
    both = network.prompt(encoding, Points([one, other])).crop_logits(0) > 0
    assert min(both[first].mean(), both[second].mean()) > 0.7
    assert overlap(network.prompt(encoding, Points([one], [other])), first) > 0.8
    alone = network.prompt(encoding, Points([one]))
    assert np.array_equal(alone.logits, network.prompt(encoding, one).logits)
    with pytest.raises(ValueError, match="one or more to include"):
        network.prompt(encoding, Points([], [other]))


def test_a_kept_memory_starts_the_same_bank_again(network):
    crop, masks = scene(network.shape, 0)
    encoding = network.encode(crop)
    bank = network.new_bank(network.introduce(encoding, masks[0])[1])
    before = network.predict(encoding, bank)
    bank.add(network.memorise(before, before.best, masks[1]))
    assert not np.array_equal(network.predict(encoding, bank).logits, before.logits)
    again = network.predict(encoding, network.new_bank(bank.first))
    np.testing.assert_array_equal(again.logits, before.logits)


def test_pinned_corrections_outweigh_a_wrong_first_mask(network):
    crop, masks = scene(network.shape, 0)
    encoding = network.encode(crop)
    bank = network.new_bank(network.introduce(encoding, masks[0])[1])
    for _ in range(3):
        bank.pin(network.introduce(encoding, masks[1])[1])
    assert overlap(network.predict(encoding, bank), masks[1]) > 0.85


def test_a_memory_serves_crops_of_another_size(network):
    crop, masks = scene(network.shape, 0)
    bank = network.new_bank(network.introduce(network.encode(crop), masks[0])[1])
    larger = Network(size=256)
    crop, masks = scene(larger.shape, 1)
    assert overlap(larger.predict(larger.encode(crop), bank), masks[0]) > 0.85
    assert larger._graphs is network._graphs


def test_threads_may_share_a_network(network):
    targets = [0, 1, 0, 1]
    with ThreadPoolExecutor(len(targets)) as pool:
        together = list(pool.map(lambda target: follow(network, target).logits, targets))
    np.testing.assert_array_equal(
        together, [follow(network, 0).logits, follow(network, 1).logits] * 2
    )


@pytest.mark.parametrize("threads", [2, 3, 8])
def test_the_number_of_threads_does_not_change_the_result(network, threads):
    threaded = Network(threads=threads, size=network.size)
    np.testing.assert_array_equal(follow(threaded, 0).logits, follow(network, 0).logits)


def test_the_default_precision_is_int8_only_on_the_cpu(network, monkeypatch):
    open_graphs, asked = network_module.open_graphs, []

    def open_on_the_cpu(folder, precision, provider, threads):
        asked.append((provider, precision))
        return open_graphs(folder, "int8", "CPUExecutionProvider", threads)

    providers = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
    monkeypatch.setattr(network_module, "open_graphs", open_on_the_cpu)
    Network("cuda"), Network("cpu"), Network("cuda", precision="int8")
    assert asked == [(providers[0], "float32"), (providers[1], "int8"), (providers[0], "int8")]


@pytest.mark.parametrize("size", [96, 1056, (256, 100), (2048, 256)])
def test_bad_sizes_are_refused(size):
    with pytest.raises(ValueError, match="multiple of 32 from 128 to 1024"):
        Network(size=size)


def test_a_mask_of_another_shape_is_refused(network):
    with pytest.raises(ValueError, match=r"crop's shape \(192, 192\)"):
        network.memorise(follow(network, 0, steps=1), 0, np.ones((48, 48)))
