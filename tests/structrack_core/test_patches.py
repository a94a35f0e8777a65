import cv2
import numpy as np
import pytest
from scipy import ndimage

from structrack_core.geometry import RotatedBox
from structrack_core.imaging.pixels import Pixels
from structrack_core.patches import View, crop, patch_to_frame, patch_to_patch


def plain_crop(image, region, size):
    fractions = (np.indices(size).reshape(2, -1).T + 0.5) / size - 0.5
    x, y = (region.to_frame(fractions) - 0.5).T
    planes = [
        ndimage.map_coordinates(plane.astype(float), [y, x], order=1, mode="nearest")
        for plane in np.moveaxis(image, 2, 0)
    ]
    return np.reshape(planes, (3, *size)).T


def test_a_whole_pixel_box_is_a_slice(photo):
    assert (crop(photo, RotatedBox.from_box((7, 9, 30, 20)), (30, 20)) == photo[9:29, 7:37]).all()


@pytest.mark.parametrize("centre", [(100, 90), (0, 0), (240, 200), (-500, 90)])
def test_crop_is_bilinear_and_repeats_the_edge(photo, centre):
    region = RotatedBox(*centre, 61, 33, 0.7)
    assert abs(crop(photo, region, (40, 30)) - plain_crop(photo, region, (40, 30))).max() < 1.5


@pytest.mark.parametrize("step", [2, 3, 5])
def test_shrinking_averages(photo, step):
    patch = crop(photo, RotatedBox.from_box((0, 0, 30 * step, 30 * step)), (30, 30))
    exact, aliased = (
        cv2.resize(photo[: 30 * step, : 30 * step], (30, 30), interpolation=method).astype(float)
        for method in (cv2.INTER_AREA, cv2.INTER_LINEAR)
    )
    assert abs(patch - exact).mean() <= 0.6 * abs(aliased - exact).mean()


VIEWS = {
    "rgb": lambda image: image[..., ::-1],
    "rgba": lambda image: np.dstack([image, image[..., 0]])[..., 2::-1],
    "argb": lambda image: np.dstack([image, image[..., 0]])[..., ::-1],
    "bgra": lambda image: np.dstack([image, image[..., 0]])[..., :3],
    "part": lambda image: image[20:-9, 31:-5],
    "mirrored": lambda image: image[::-1, ::-2],
    "turned": np.rot90,
    "planes": lambda image: image.transpose(2, 0, 1).copy().transpose(1, 2, 0),
    "fortran": np.asfortranarray,
    "green": lambda image: image[..., 1],
    "broadcast": lambda image: np.broadcast_to(image[..., :1], image.shape),
}


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_is_read_in_place_as_its_copy_would_be(photo, view):
    image = VIEWS[view](photo)
    copy = cv2.merge([np.atleast_3d(image)[..., c * (image.ndim > 2)].copy() for c in range(3)])
    assert np.shares_memory(Pixels.of(image).memory, image)
    for side in (40, 100, 300):
        region = RotatedBox(100, 90, side, side, 0.7)
        assert (crop(image, region, (40, 40)) == crop(copy, region, (40, 40))).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (2, 2), (5, 4)])
def test_tiny_frames_are_read_to_their_last_pixel(shape, rng):
    image = rng.integers(0, 256, shape, np.uint8)
    patch = crop(image, RotatedBox.from_box((0, 0, *shape[::-1])), shape[::-1])
    assert (patch == image[..., None]).all()


def test_a_view_puts_its_box_on_whole_pixels(photo):
    box = np.array([30.0, 40.0, 21.0, 17.0])
    view = View(photo, box, 5, 1.0)
    assert view.to_patch(box[None]).tolist() == [[5, 5, 21, 17]]
    assert (view.colour[5:22, 5:26] == photo[40:57, 30:51]).all()


def test_a_patchs_pixels_map_to_anothers():
    first, second = RotatedBox(50, 40, 30, 20, 0.4), RotatedBox(44, 47, 60, 50, -0.2)
    there = patch_to_patch(first, (15, 10), second, (20, 25)) @ (3, 7, 1)
    in_frame = patch_to_frame(first, (15, 10)) @ (3, 7, 1)
    assert patch_to_frame(second, (20, 25)) @ (*there, 1) == pytest.approx(in_frame)
