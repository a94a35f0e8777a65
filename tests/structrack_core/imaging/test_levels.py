import cv2
import numpy as np
import pytest

from structrack_core.imaging.levels import Stretch, measure_levels

RANDOM = np.random.default_rng(0)
SCENE = cv2.resize(RANDOM.uniform(0, 160, (12, 16)), (160, 120))  # float64, from about 0 to 160
THERMAL = (SCENE + 7730).astype(np.uint16)
CLEAR = np.s_[60:]  # the part that `spoilt` leaves alone


def stretched(image):
    return Stretch(image)(image)


def spoilt(image, value, size):
    image = image.copy()
    image[10 : 10 + size, 10 : 10 + size] = value
    return image


def error(picture, expected):
    return np.abs(picture.astype(int) - expected)[CLEAR].max()


@pytest.mark.parametrize(
    "image",
    [
        THERMAL,
        THERMAL.astype(">u2"),
        (SCENE * 400).astype(np.uint16),
        (SCENE - 1000).astype(np.int16),
        (SCENE * 1e6).astype(np.uint32),
        SCENE.astype(np.int64),
        (SCENE - 80).astype(np.int8),
        (SCENE / 255).astype(np.float16),
        (SCENE / 255).astype(np.float32),
        SCENE * 1e-9,
        SCENE,
    ],
    ids=lambda image: f"{image.dtype} to {image.max():.3g}",
)
def test_any_type_and_range_gives_the_picture_stretched_to_8_bits(image):
    picture = stretched(image)
    assert picture.dtype == np.uint8
    assert error(picture, cv2.normalize(SCENE, None, 0, 255, cv2.NORM_MINMAX)) < 4


def test_8_bit_frames_pass_untouched():
    dim = (SCENE / 8).astype(np.uint8)
    assert stretched(dim) is dim


def test_colours_keep_their_balance_and_alpha_counts_for_nothing():
    colour = np.dstack([THERMAL, THERMAL + 40, THERMAL + 80])
    picture = stretched(colour).astype(int)
    assert np.median(np.diff(picture)) == pytest.approx(40 * 255 / 240, abs=3)
    opaque = np.dstack([colour, np.full_like(THERMAL, 65535)])
    assert np.array_equal(stretched(opaque)[..., :3], picture)


@pytest.mark.parametrize("in_first", [False, True])
@pytest.mark.parametrize(
    ("value", "size"),
    [(16383, 1), (16383, 2), (0, 1), (0, 45), (65535, 45), (-9999, 45), (np.nan, 45), (np.inf, 45)],
)
def test_hot_pixels_and_invalid_areas_cost_little_contrast(value, size, in_first):
    clean = THERMAL.astype(np.float32)
    bad = spoilt(clean, value, size)
    picture = Stretch(bad if in_first else clean)(bad)
    assert np.corrcoef(picture[CLEAR].ravel(), SCENE[CLEAR].ravel())[0, 1] > 0.999
    assert picture[CLEAR].std() > 0.8 * stretched(clean)[CLEAR].std()


def test_no_depth_is_darker_than_the_nearest_depth():
    picture = stretched(spoilt(THERMAL, 0, 45))
    assert picture[20, 20] == 0
    assert picture[CLEAR].min() > 10


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image + 3,
        lambda image: image - 2000,
        lambda image: image * 4,
        lambda image: image / 5,
        lambda image: spoilt(image - 300, RANDOM.uniform(9000, 12000, (20, 20)), 20),
    ],
    ids=["drift", "recalibration", "more gain", "less gain", "drift and a hot thing"],
)
def test_the_same_thing_keeps_its_grey_level(change):
    first = SCENE + 7730
    assert error(Stretch(first)(change(first)), stretched(first)) <= 12


def test_a_pan_to_more_sky_keeps_the_grey_levels():
    panned = SCENE.copy()
    panned[:55] = RANDOM.uniform(10, 12, (55, 160))
    assert error(Stretch(SCENE)(panned), stretched(SCENE)) <= 8


def test_a_glare_in_the_first_frame_leaves_the_scene_some_levels():
    picture = stretched(spoilt(SCENE, RANDOM.uniform(5000, 9000, (10, 10)), 10))
    assert np.ptp(picture[CLEAR]) > 32


@pytest.mark.parametrize("size", [1, 2, 6])
def test_a_small_target_stands_out_from_noise_that_stays_quiet_when_it_leaves(size):
    sky = RANDOM.normal(8000, 3, (2, 120, 160))
    first = spoilt(sky[0], sky[0, :size, :size] + 100, size)
    picture = stretched(first)
    assert picture[10, 10] > picture[CLEAR].max() + 80
    assert Stretch(first)(sky[1])[CLEAR].std() < 1.3 * picture[CLEAR].std()


@pytest.mark.parametrize("blank", [0, 8000, np.nan])
def test_a_blank_frame_does_no_harm_first_or_later(blank):
    nothing = np.full_like(SCENE, blank)
    assert np.ptp(Stretch(SCENE)(nothing)) == np.ptp(stretched(nothing)) == 0
    assert np.array_equal(Stretch(nothing)(SCENE), stretched(SCENE))


def test_a_drawing_in_two_tones_is_black_and_white():
    assert np.unique(stretched(spoilt(np.full((50, 50), 0.25), 0.5, 9))).tolist() == [0, 255]


def test_a_large_frame_is_measured_like_a_small_one():
    large = cv2.resize(THERMAL, (1920, 1440))
    assert measure_levels(large) == pytest.approx(measure_levels(THERMAL), abs=5)
