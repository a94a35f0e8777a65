"""Deep, float and PIL frames through the Python interface."""

import cv2
import numpy as np
import pytest
from PIL import Image

import structrack
from structrack.frames import as_array
from structrack_core.geometry import RotatedBox, shared_area

RANDOM = np.random.default_rng(0)
HOLES = cv2.resize(RANDOM.random((24, 32)), (320, 240)) > 0.85


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def with_value(image, where, value):
    image[where] = value
    return image


def thermal(image, index=0):
    return grey(image).astype(np.uint16) + 7700 + 25 * index


CAMERAS = {  # the frame that each gives, from the 8-bit picture and its index
    "drifting thermal": thermal,
    "hot pixel": lambda image, n: with_value(thermal(image), (5 + n, 7), 16383),
    "depth with holes": lambda image, _: with_value(thermal(image), HOLES, 0),
    "float with NaN": lambda image, _: with_value(grey(image) / np.float32(20), HOLES, np.nan),
    "float to 1": lambda image, _: image / 255,
    "float to 255": lambda image, _: image.astype(np.float32),
    "10-bit colour": lambda image, _: image.astype(np.uint16) * 4,
    "16-bit colour": lambda image, _: image.astype(np.uint16) * 257,
}


def run(frames, box, name="fct"):
    tracker = structrack.create(name)
    return [tracker.init(frames[0], box).box, *(tracker.update(frame).box for frame in frames[1:])]


def overlap(boxes, truth):
    pairs = [map(RotatedBox.from_box, (a, b.bounds())) for a, b in zip(boxes, truth, strict=True)]
    areas = [(shared_area(a, b), a.width * a.height + b.width * b.height) for a, b in pairs]
    return np.mean([shared / (total - shared) for shared, total in areas])


@pytest.mark.parametrize("name", ["fct", "fusion"])
@pytest.mark.parametrize("camera", CAMERAS)
def test_deep_frames_track_as_well_as_the_picture_in_8_bits(demo_frames, camera, name):
    images, truth = demo_frames("motion", 24)
    frames = [CAMERAS[camera](image, index) for index, image in enumerate(images)]
    plain = [image if frames[0].ndim == 3 else grey(image) for image in images]
    if "holes" in camera or "NaN" in camera:
        plain = [with_value(image, HOLES, 0) for image in plain]
    expected = overlap(run(plain, truth[0].bounds(), name), truth)
    assert overlap(run(frames, truth[0].bounds(), name), truth) > max(expected - 0.03, 0.7)


def test_every_layout_of_a_deep_frame_gives_the_same_result(demo_frames):
    images, truth = demo_frames()
    frames = [thermal(image, index) for index, image in enumerate(images)]
    expected = run(frames, truth[0].bounds())
    for layout in (
        lambda frame: frame[..., None],
        lambda frame: np.broadcast_to(frame[..., None], (*frame.shape, 3)),
        lambda frame: cv2.cvtColor(frame, cv2.COLOR_GRAY2BGRA),
        np.asfortranarray,
    ):
        assert run([layout(frame) for frame in frames], truth[0].bounds()) == expected


def test_refused_calls_and_other_targets_leave_the_stretch_as_it_was(demo_frames):
    images, truth = demo_frames()
    frames = [thermal(image, index) for index, image in enumerate(images)]
    trackers = structrack.MultiTracker("fct")
    found = [trackers.add("first", frames[0], truth[0].bounds()).box]
    for index, frame in enumerate(frames[1:]):
        found.append(trackers.update(frame)["first"].box)
        trackers.add(index, frame, (200, 40, 30, 30))
        with pytest.raises(structrack.RegionError):
            trackers.correct("first", frame * 3, (0, 0, 0, 0))
    assert found == run(frames, truth[0].bounds())


def test_a_pil_image_is_rgb(demo_frames):
    images, truth = demo_frames()
    pictures = [Image.fromarray(image[..., ::-1]) for image in images]
    assert run(pictures, truth[0].bounds(), "fusion") == run(images, truth[0].bounds(), "fusion")


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "RGBX", "P", "CMYK", "YCbCr", "HSV"])
def test_every_colour_mode_of_pil_becomes_bgr(mode):
    picture = Image.new("RGB", (3, 2), (255, 51, 0)).convert(mode)
    np.testing.assert_allclose(as_array(picture), np.full((2, 3, 3), (0, 51, 255)), atol=3)


@pytest.mark.parametrize("mode", ["I;16", "I;16B", "I", "F"])
def test_deep_grey_pil_images_keep_their_values(mode):
    array = as_array(Image.new(mode, (3, 2), 7700))
    assert array.dtype.isnative
    assert array.tolist() == [[7700] * 3] * 2
