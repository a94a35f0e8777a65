from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from skimage import data

from structrack.models.segmenter import Segmenter

BACKGROUND = cv2.cvtColor(data.rocket()[100:356, :256], cv2.COLOR_RGB2BGR)
TEXTURE = cv2.cvtColor(data.chelsea()[20:276, 100:356], cv2.COLOR_RGB2BGR)
FIRST_BOX = (64, 96, 72, 48)


def scene(step):
    """A crop with a textured ellipse that moves and turns, and the ellipse's mask."""
    centre = (100 + 6 * step, 120 + 3 * step)
    mask = cv2.ellipse(np.zeros((256, 256), np.uint8), centre, (36, 24), 8 * step, 0, 360, 1, -1)
    texture = np.roll(TEXTURE, (3 * step, 6 * step), (0, 1))
    return np.where(mask[..., None], texture, BACKGROUND), mask > 0


def overlap(prediction, mask):
    found = prediction.crop_logits(prediction.best) > 0
    return np.sum(found & mask) / np.sum(found | mask)


@pytest.fixture
def segmenter(sam_export):
    segmenter = Segmenter()
    segmenter.start(scene(0)[0], FIRST_BOX)
    return segmenter


@pytest.mark.parametrize("target", [FIRST_BOX, scene(0)[1]], ids=["box", "mask"])
def test_it_follows_a_target(segmenter, target):
    crop, mask = scene(0)
    assert overlap(segmenter.start(crop, target), mask) > 0.9
    for crop, mask in map(scene, range(1, 13)):
        prediction = segmenter.predict(crop)
        assert overlap(prediction, mask) > 0.9
        assert prediction.object_score > 0
        assert prediction.ious[prediction.best] > 0.7
        segmenter.remember(prediction, prediction.best)


def test_an_absent_target_scores_below_zero(segmenter):
    assert segmenter.predict(BACKGROUND).object_score < 0


@pytest.mark.parametrize(("prompt", "count"), [(None, 3), ((106, 123), 3), ((70, 98, 72, 50), 4)])
def test_prompts(segmenter, prompt, count):
    crop, mask = scene(1)
    prediction = segmenter.predict(crop, prompt)
    assert prediction.logits.shape == (count, 64, 64)
    assert prediction.ious.shape == (count,)
    assert overlap(prediction, mask) > 0.9


def test_only_remember_and_start_change_the_answers(segmenter):
    before = segmenter.predict(scene(1)[0])
    other = segmenter.predict(scene(2)[0], (112, 126))
    np.testing.assert_array_equal(segmenter.predict(scene(1)[0]).logits, before.logits)
    segmenter.remember(other, other.best)
    assert not np.array_equal(segmenter.predict(scene(1)[0]).logits, before.logits)
    segmenter.start(scene(0)[0], FIRST_BOX)
    np.testing.assert_array_equal(segmenter.predict(scene(1)[0]).logits, before.logits)


def test_segmenters_share_graphs_but_not_memories(segmenter):
    before = segmenter.predict(scene(1)[0])
    other = Segmenter()
    other.start(scene(1)[0], (10, 10, 40, 40))
    assert other._network._graphs is segmenter._network._graphs
    segmenter.predict(scene(2)[0])
    np.testing.assert_array_equal(segmenter.predict(scene(1)[0]).logits, before.logits)


def test_a_crop_is_encoded_once_however_often_it_is_prompted(segmenter):
    run = Mock(wraps=segmenter._network._run)
    segmenter._network._run = run
    crop = scene(1)[0]
    for prompt in (None, (106, 123), FIRST_BOX):
        segmenter.predict(crop.copy(), prompt)
    graphs = [call.args[0] for call in run.call_args_list]
    assert graphs == ["image_encoder", "memory_attention", *["mask_decoder"] * 3]


def test_a_reused_buffer_is_not_taken_for_the_last_crop(segmenter):
    buffer = scene(1)[0]
    segmenter.predict(buffer)
    buffer[:], mask = scene(4)
    assert overlap(segmenter.predict(buffer), mask) > 0.9


@pytest.mark.parametrize(
    "options",
    [
        {"provider": "abacus"},
        {"size": 250},
        {"memories": 1},
        {"memories": 8},
        {"spacing": 0},
        {"precision": "half"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Segmenter(**options)


def test_bad_inputs_are_refused(segmenter):
    crop, mask = scene(0)
    with pytest.raises(RuntimeError, match="start"):
        Segmenter().predict(crop)
    for bad in (crop[:128], crop[..., 0], crop / 255):
        with pytest.raises(ValueError, match="crop must be uint8"):
            segmenter.predict(bad)
    for bad in ((), (1, 2, 3), (1, 2, 0, 4), (np.nan, 2), np.ones((2, 2)), np.ones((4, 2))):
        with pytest.raises(ValueError, match="Expected a point"):
            segmenter.predict(crop, bad)
    with pytest.raises(ValueError, match="empty"):
        segmenter.start(crop, np.zeros_like(mask))
    with pytest.raises(ValueError, match="256x256 mask"):
        segmenter.start(crop, mask[:128])
