import cv2
import numpy as np
import pytest
from skimage import data

import structrack
from structrack import Clicks, RegionError
from structrack.media.images import write_image

LEFT, RIGHT = (200, 200), (290, 200)


def scene(shift=0, size=(640, 400), radius=50):
    """A cat's fur and a red disc that touch, on a photograph; and their masks."""
    image, masks = cv2.resize(data.rocket()[..., ::-1], size), []
    fills = cv2.resize(data.chelsea()[..., ::-1], size), np.full_like(image, (40, 40, 220))
    for (x, y), fill in zip((LEFT, RIGHT), fills, strict=True):
        disc = cv2.circle(np.zeros(size[::-1], np.uint8), (x + shift, y), radius, 1, -1) > 0
        image[disc] = fill[disc]
        masks = [mask & ~disc for mask in masks] + [disc]
    return image, *masks


def overlap(result, mask):
    return np.sum(result.mask & mask) / np.sum(result.mask | mask)


def test_clicks_choose_the_object_and_it_is_tracked():
    image, left, right = scene()
    tracker = structrack.create("fusion-mask")
    assert overlap(tracker.init(image, Clicks([LEFT, RIGHT])), left | right) > 0.85
    assert overlap(tracker.correct(image, Clicks([LEFT], exclude=[RIGHT])), left) > 0.9
    assert overlap(tracker.init(image, Clicks([RIGHT], exclude=[LEFT])), right) > 0.9
    image, _, right = scene(shift=6)
    assert overlap(tracker.update(image), right) > 0.85


def test_a_small_object_in_a_large_frame_is_outlined_close_up():
    image, _, right = scene(size=(3840, 2160), radius=14)
    assert overlap(structrack.create("fusion-mask").init(image, Clicks(RIGHT)), right) > 0.85


def test_the_command_takes_clicks(cli, tmp_path):
    for number in range(2):
        write_image(tmp_path / f"{number}.png", scene(3 * number)[0])
    clicks = ("track", ".", "--click", "290,200,300,210", "--exclude", "200,200")
    rows = cli(*clicks, "--tracker", "fusion-mask").succeeded().splitlines()[1:]
    boxes = np.array([row.split(",")[2:6] for row in rows], float)
    np.testing.assert_allclose(boxes, [(240, 150, 101, 101), (243, 150, 101, 101)], atol=4)
    assert "fusion cannot start from clicks; use fusion-mask" in cli(*clicks).failed()
    assert "needs a --click" in cli("track", ".", "--exclude", "1,2").failed()
    assert "expected X,Y" in cli("track", ".", "--click", "1,2,3").failed()


@pytest.mark.parametrize(
    ("name", "clicks", "cause"),
    [
        ("sct", Clicks([LEFT]), "use fusion-mask"),
        ("fusion-mask", Clicks([], [LEFT]), "no click on the target"),
        ("fusion-mask", Clicks([(640, 5)]), "outside the 640x400 frame"),
        ("fusion-mask", Clicks([LEFT], [(np.nan, 5)]), "outside"),
        ("fusion-mask", Clicks([(1, 2, 3, 4)]), "clicks are points"),
        ("fusion-mask", Clicks("here"), "clicks are points"),
    ],
)
def test_bad_clicks_are_refused(name, clicks, cause):
    with pytest.raises(RegionError, match=cause):
        structrack.create(name).init(scene()[0], clicks)
