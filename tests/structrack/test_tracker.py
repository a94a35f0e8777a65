"""The checks and conveniences that all trackers share."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import structrack

IMAGE = np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8)


@pytest.mark.parametrize(
    ("region", "cause"),
    [
        ((80, 10, 20, 20), "wholly outside"),
        ((-20, -20, 20, 20), "wholly outside"),
        ((10, 10, 0, 20), "must be positive"),
        ((10, 10, 20, -5), "must be positive"),
        ((np.nan, 10, 20, 20), "NaN or infinity"),
        ((10, 10, np.inf, 20), "NaN or infinity"),
        ((10, 10, 1e30, 20), "beyond"),
        (np.zeros((60, 80), bool), "mask is empty"),
        (np.ones((30, 40), bool), r"frame's size, \(60, 80\); got shape \(30, 40\)"),
        ([(0, 0), (5, 5), (9, 9)], "zero area"),
        ((1, 2, 3), "a region is"),
        (None, "a region is"),
        ("1,2,3,4", "a region is"),
    ],
)
def test_a_bad_region_names_its_cause_and_ends_the_old_run(region, cause):
    tracker = structrack.create("fct")
    tracker.init(IMAGE, (10, 10, 20, 20))
    with pytest.raises(structrack.RegionError, match=cause):
        tracker.init(IMAGE, region)
    with pytest.raises(RuntimeError, match="call init"):
        tracker.update(IMAGE)


@pytest.mark.parametrize(
    "image", [None, IMAGE * 1j, IMAGE > 0, IMAGE[..., :2], IMAGE[:0], "frame.jpg"]
)
def test_a_bad_image_is_told_what_is_accepted(image):
    tracker = structrack.create("fct")
    tracker.init(IMAGE, (10, 10, 20, 20))
    with pytest.raises(ValueError, match="an image is an array of"):
        tracker.update(image)
    with pytest.raises(ValueError, match="an image is an array of"):
        tracker.init(image, (10, 10, 20, 20))


def test_a_new_frame_size_is_refused_and_the_run_goes_on():
    tracker = structrack.create("fct")
    tracker.init(IMAGE, (10, 10, 20, 20))
    with pytest.raises(ValueError, match="changed from 80x60 to 80x50"):
        tracker.update(IMAGE[:50])
    assert tracker.update(IMAGE).box == pytest.approx((10, 10, 20, 20), abs=1)


def test_init_returns_the_region_in_every_form():
    result = structrack.create("fct").init(IMAGE, (10, 20, 30, 15))
    assert result.polygon.tolist() == [[10, 20], [40, 20], [40, 35], [10, 35]]
    assert result.mask.sum() == result.mask[20:35, 10:40].sum() == 450
    ring = result.mask.copy()
    ring[25:30, 15:35] = 0
    again = structrack.create("fct").init(IMAGE, ring * 255)
    assert again.box == result.box
    assert (again.mask == ring).all()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("stuck", {}, "did you mean 'struck'"),
        ("zzz", {}, "choose from fct, sct"),
        ("sct", {"integraton": "warp"}, "did you mean 'integration'"),
        ("sct", {"integration": "wrap"}, "'quadtree' or 'warp'"),
        ("sct", {"n1": -1}, "n1=-1"),
        ("sct", {"n1": 0, "n2": 0}, "cannot both be 0"),
        ("struck", {"c": "nan"}, "c='nan'"),
        ("struck", {"features": "hog+sift"}, "choose from haar"),
    ],
)
def test_bad_names_and_options(name, options, message):
    with pytest.raises(ValueError, match=message):
        structrack.create(name, **options)


def test_options_may_be_text():
    as_text = structrack.create("fct", seed="3", scale="true", memory="0.9")
    assert as_text.options == structrack.create("fct", seed=3, scale=True, memory=0.9).options


def test_trackers_in_threads_match_serial_ones_and_leave_opencv_as_it_was(demo_frames):
    images, boxes = demo_frames()

    def run(name):
        tracker = structrack.create(name)
        tracker.init(images[0], boxes[0].corners())
        return [tracker.update(image).box for image in images[1:]]

    names, before = ["fct", "objstruck", "fusion", "fusion"], cv2.getNumThreads()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, names)) == [run(name) for name in names]
    assert cv2.getNumThreads() == before


def test_warming_up_does_not_disturb_a_run(demo_frames):
    images, boxes = demo_frames()
    plain, warmed = structrack.create("fct"), structrack.create("fct")
    for tracker in (plain, warmed):
        tracker.init(images[0], boxes[0].corners())
    warmed.warm_up()
    assert warmed.update(images[1]).box == plain.update(images[1]).box


LATE_KERNELS = """
import gc, sys, numba, numpy as np, structrack

def loaded():
    kernels = (k for k in gc.get_objects() if type(k) is numba.core.registry.CPUDispatcher)
    return {(k.__name__, str(signature)) for k in kernels for signature in k.signatures}

tracker = structrack.create(sys.argv[1])
tracker.warm_up()
before, rng = loaded(), np.random.default_rng(0)
mask = np.pad(np.ones((30, 20)), ((30, 60), (50, 90)))
for region in [(5, 5, 150, 3), [(60, 10), (140, 50), (110, 110), (30, 70)], mask]:
    tracker.init(rng.integers(0, 256, (120, 160, 3), np.uint8), region)
    for _ in range(8):
        tracker.update(rng.integers(0, 256, (120, 160), np.uint8)[::-1]).mask
print(sorted(loaded() - before))
"""


@pytest.mark.parametrize("name", ["fct", "sct", "struck", "m32beststruck", "fusion"])
def test_no_kernel_is_left_to_load_after_warming_up(python, name):
    assert python("-c", LATE_KERNELS, name).succeeded().strip() == "[]"


TRAJECTORIES = """
import structrack
from structrack.demo.scenes import SCENES, render

images, boxes = zip(*render(SCENES["lighting"], 30))
for name in ("fusion", "objstruck"):
    tracker = structrack.create(name)
    tracker.init(images[0], boxes[0].corners())
    print([tracker.update(image).rotated for image in images[1:]])
"""


def test_the_run_that_compiles_says_so_and_equals_the_next(python, tmp_path):
    cold, warm = (python("-c", TRAJECTORIES, env={"NUMBA_CACHE_DIR": str(tmp_path)}) for _ in "12")
    assert cold.succeeded() == warm.succeeded()
    assert "compiling fusion" in cold.err
    assert "compiling" not in warm.err
