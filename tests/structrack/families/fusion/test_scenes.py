"""The fusion trackers on drawn scenes, each of which is hard in one way."""

from unittest import mock

import cv2
import numpy as np
import pytest
from skimage import data

import structrack
from structrack.families.fusion import loop
from structrack_core.geometry import RotatedBox, overlap

FUSIONS = ["fusion", "fusion-mask"]
FACE = data.astronaut()[40:210, 150:300, ::-1]
GROUND = cv2.resize(data.rocket()[..., ::-1], (400, 300), interpolation=cv2.INTER_AREA)


def with_faces(*corners, side=44, ground=GROUND):
    image = ground.copy()
    for x, y in corners:
        image[y : y + side, x : x + side] = cv2.resize(
            FACE, (side, side), None, 0, 0, cv2.INTER_AREA
        )
    return image


def fit(result, x, y, width=44, height=None):
    return overlap(
        RotatedBox.from_box(result.box), RotatedBox.from_box((x, y, width, height or width))
    )


@pytest.mark.parametrize("name", FUSIONS)
@pytest.mark.parametrize("drop", [0, 8])
def test_identical_objects_that_cross_stay_apart(name, drop):
    paths = [[(60 + 5 * i, 120), (300 - 5 * i, 120 + drop)] for i in range(48)]
    trackers = structrack.MultiTracker(name)
    for key, corner in enumerate(paths[0]):
        trackers.add(key, with_faces(*paths[0]), (*corner, 44, 44))
    for corners in paths[1:]:
        results = trackers.update(with_faces(*corners))
    assert all(results[key].visible and fit(results[key], *paths[-1][key]) > 0.6 for key in results)


def test_masks_of_touching_targets_never_overlap():
    def scene(step):
        labels = np.zeros((300, 400), np.uint8)
        cv2.circle(labels, (150 + 4 * step, 150), 40, 1, -1)
        cv2.circle(labels, (240 - 4 * step, 160), 40, 2, -1)
        colours = np.uint8([[0, 0, 0], [30, 40, 200], [40, 70, 210]])
        return np.where(labels[..., None], colours[labels], GROUND), labels

    trackers = structrack.MultiTracker("fusion-mask")
    for key in (1, 2):
        trackers.add(key, scene(0)[0], scene(0)[1] == key)
    for image, labels in map(scene, range(1, 7)):
        results = trackers.update(image)
        assert not (results[1].mask & results[2].mask).any()
        assert all(results[key].mask[labels == key].mean() > 0.7 for key in results)


@pytest.mark.parametrize("name", FUSIONS)
def test_a_hidden_targets_mask_gives_way_to_a_visible_one(name):
    cat = cv2.resize(data.chelsea()[60:280, 110:370, ::-1], (70, 70), None, 0, 0, cv2.INTER_AREA)
    trackers, hidden = structrack.MultiTracker(name), 0
    for x in range(100, 170, 5):
        image = with_faces((180, 120))
        image[107:177, x : x + 70] = cat
        if not trackers.keys():
            trackers.add("face", image, (180, 120, 44, 44))
            trackers.add("cat", image, (x, 107, 70, 70))
        face, front = trackers.update(image).values()
        hidden += not face.visible
        assert not (face.mask & front.mask).any()
    assert hidden


def thin(canvas, time):
    direction = 90 * np.array([np.cos(0.4 + time / 80), np.sin(0.4 + time / 80)])
    cv2.line(
        canvas, *(np.int32((150 + 2 * time, 150) + sign * direction) for sign in (1, -1)), 1, 7
    )


def bending(canvas, time):
    along = np.linspace(-70, 70, 40)
    points = np.c_[150 + 2 * time + along, 150 + 28 * np.sin(along / 25 + time / 7)]
    cv2.polylines(canvas, [np.int32(points)], False, 1, 10)


def hollow(canvas, time):
    cv2.circle(canvas, (110 + 4 * time, 150 + time), 45, 1, 7)


@pytest.mark.parametrize("name", FUSIONS)
@pytest.mark.parametrize("shape", [thin, bending, hollow])
def test_a_target_that_fills_little_of_its_box(name, shape):
    ground = data.gravel()[:300, :400, None]
    tracker, fits = structrack.create(name), []
    for time in range(40):
        shape(mask := np.zeros((300, 400), np.uint8), time)
        image = np.where(mask[..., None], np.uint8([90, 170, 60]), ground)
        box = cv2.boundingRect(mask)
        fits.append(fit(tracker.update(image) if time else tracker.init(image, box), *box))
    assert min(fits) > 0.3
    assert np.mean(fits) > 0.55


@pytest.mark.parametrize("name", FUSIONS)
def test_a_soft_cover_that_drifts_past_silences_it(name):
    tracker, grass = structrack.create(name), data.grass()[:300, :400, None]
    tracker.init(image := with_faces((180, 120)), (180, 120, 44, 44))
    while_covered = []
    for centre in range(60, 370, 4):
        alpha = ((85 - abs(np.arange(400) - centre)) / 30).clip(0, 1)[:, None]
        result = tracker.update(np.uint8(alpha * np.roll(grass, centre, 1) + (1 - alpha) * image))
        if alpha[180:224].min() == 1:
            while_covered.append(result.visible)
    assert np.mean(while_covered) < 0.2
    assert result.visible
    assert fit(result, 180, 120) > 0.7


@pytest.mark.parametrize("name", FUSIONS)
def test_a_target_that_is_gone_from_the_second_frame_on_stays_unseen(name):
    ground = cv2.resize(data.coffee()[..., ::-1], (1280, 720))
    tracker = structrack.create(name)
    tracker.init(with_faces((617, 330), side=60, ground=ground), (617, 330, 60, 60))
    assert not any(tracker.update(ground).visible for _ in range(60))


@pytest.mark.parametrize(("corner", "side"), [((3500, 1900), 60), ((2000, 200), 240)])
def test_a_target_is_found_again_anywhere_in_4k_at_another_size(corner, side):
    ground = cv2.resize(data.rocket()[..., ::-1], (3840, 2160))
    tracker = structrack.create("fusion")
    tracker.init(with_faces((300, 400), side=120, ground=ground), (300, 400, 120, 120))
    for step in range(1, 6):
        tracker.update(with_faces((300 + 3 * step, 400), side=120, ground=ground))
    assert not any(tracker.update(ground).visible for _ in range(25))
    back = with_faces(corner, side=side, ground=ground)
    result = [tracker.update(back) for _ in range(30)][-1]
    assert result.visible
    assert fit(result, *corner, side) > 0.6


@pytest.mark.parametrize("name", FUSIONS)
def test_a_still_target_stays_put_in_sensor_noise(name):
    image, rng = with_faces((90, 60), side=60)[:180, :240], np.random.default_rng(0)
    noise = rng.normal(0, 2, (200, 260, 3)).astype(np.float32)

    def frame():
        x, y = rng.integers(0, 20, 2)
        return np.uint8((image + noise[y : y + 180, x : x + 240]).round().clip(0, 255))

    tracker = structrack.create(name)
    tracker.init(frame(), (90, 60, 60, 60))
    boxes = np.array([tracker.update(frame()).box for _ in range(1000)])
    assert np.abs(boxes[:, :2] + boxes[:, 2:] / 2 - (120, 90)).max() < 2
    assert np.abs(boxes[:, 2:] / 60 - 1).max() < 0.05


@pytest.mark.parametrize("name", FUSIONS)
def test_a_correction_drops_the_mistake_and_keeps_the_first_frame(name):
    cat = cv2.resize(data.chelsea()[60:280, 110:370, ::-1], (44, 44), None, 0, 0, cv2.INTER_AREA)

    def scene(face_at=None):
        """The target, which turns into a cat at its old place, and goes on elsewhere."""
        image = with_faces(*filter(None, [face_at]))
        image[120:164, 100:144] = cat
        return image

    tracker, first = structrack.create(name), with_faces((100, 120))
    tracker.init(first, (100, 120, 44, 44))
    for share in np.linspace(0, 1, 60).tolist():
        result = tracker.update(cv2.addWeighted(first, 1 - share, scene(), share, 0))
    assert result.visible  # it has learnt the cat
    tracker.correct(scene((280, 60)), (280, 60, 44, 44))
    assert fit(tracker.update(scene((283, 62))), 283, 62) > 0.7
    assert not any([tracker.update(scene()).visible for _ in range(30)][1:])


def test_sam_judges_a_candidate_whose_centre_has_left_the_frame(monkeypatch):
    monkeypatch.setattr(loop, "decide", spy := mock.Mock(wraps=loop.decide))
    wide = cv2.copyMakeBorder(GROUND, 0, 0, 0, 80, cv2.BORDER_REFLECT)
    tracker, outside = structrack.create("fusion-mask", every=1), []
    tracker.init(with_faces((310, 120), side=60), (310, 120, 60, 60))
    for x in range(316, 400, 6):
        tracker.update(with_faces((x, 120), side=60, ground=wide)[:, :400])
        first = spy.call_args.args[0][0].candidates[0]
        outside += [first.is_segmented] * (first.box.cx > 400)
    assert outside
    assert outside[0]
