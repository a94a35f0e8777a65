import cv2
import numpy as np
import pytest
from PIL import Image

A, B = (20, 30, 28, 20), (120, 8, 24, 16)
PALETTE = np.zeros((256, 3), np.uint8)
PALETTE[[1, 2, 3, 255]] = (128, 0, 0), (0, 128, 0), (128, 128, 0), (224, 224, 192)


def labels(a=1, b=0, void=0, dtype=np.uint8):
    pixels = np.zeros((120, 160), dtype)
    pixels[29:51, 19:49] = pixels[100:116, 130:150] = void
    pixels[30:50, 20:48], pixels[8:24, 120:144] = a or void, b
    return pixels


def indexed(pixels, palette=PALETTE):
    picture = Image.fromarray(pixels)
    picture.putpalette(np.array(palette, np.uint8).tobytes())
    return picture


def soft():
    pixels = labels(255)
    pixels[30:50, 20] = 128
    return pixels


@pytest.fixture
def save(tmp_path):
    def save(picture, name="mask.png"):
        (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(
            tmp_path / name
        )
        return tmp_path / name

    return save


NOISE = np.random.default_rng(0).integers(1, 256, (120, 160, 3), np.uint8)
ONE_OBJECT = {
    "label.png": labels(),
    "white.png": labels(255),
    "bits.png": labels() > 0,
    "deep.png": labels(65535, dtype=np.uint16),
    "float.tif": labels(0.9, void=0.1, dtype=np.float32),
    "red.png": PALETTE[labels()],
    "lossy.jpg": labels(255),
    "soft-edge.png": soft(),
    "cut-out.png": np.dstack([NOISE, labels(255)]),
    "on-black.png": NOISE * labels()[..., None],
    "index-255.png": indexed(labels(255)),
    "reordered.png": indexed(1 - labels(), [(255, 255, 255), (0, 0, 0)]),
    "void.png": indexed(labels(void=255)),
    "grey-void.png": labels(void=255),
    "colour-void.png": PALETTE[labels(void=255)],
}
TWO_OBJECTS = {
    "palette.png": indexed(labels(1, 2, 255)),
    "black-palette.png": indexed(labels(1, 2), np.zeros((3, 3))),
    "grey.png": labels(1, 2, 255),
    "painted.bmp": labels(128, 255),
    "deep.tif": labels(300, 1000, dtype=np.uint16),
    "colours.png": PALETTE[labels(1, 2, 255)],
}


@pytest.mark.parametrize("name", ONE_OBJECT)
def test_one_object_is_read_however_it_was_painted(tracks, save, name):
    (track,) = tracks(save(ONE_OBJECT[name], name)).values()
    assert np.array_equal(track[1].plain((160, 120)), labels())


@pytest.mark.parametrize("name", TWO_OBJECTS)
def test_each_number_or_colour_is_an_object(boxes, save, name):
    assert [*boxes(save(TWO_OBJECTS[name], name), 1).values()] == [[A], [B]]


def test_a_blurred_mask_is_one_object_and_a_speck_with_a_number_is_its_own(tracks, save):
    assert len(tracks(save(cv2.GaussianBlur(labels(255), (0, 0), 3)))) == 1
    pixels = labels()
    pixels[0, 0] = 2
    assert tracks(save(pixels))["2"][1].box == (0, 0, 1, 1)


def test_a_folder_has_a_mask_for_each_annotated_frame(boxes, save, tmp_path):
    for number, pixels in {0: labels(), 1: labels(1, 3), 3: labels(0, 0, 255)}.items():
        save(indexed(pixels), f"{number:05d}.png")
    assert boxes(tmp_path) == {"1": [A, A, "?", None], "3": [None, B, "?", None]}


def test_a_mask_that_is_empty_cut_or_of_another_size_is_named(tracks, save):
    with pytest.raises(ValueError, match=r"mask\.png: the mask is empty"):
        tracks(save(labels(0)))
    with pytest.raises(ValueError, match="the mask is 120x160, but the frames are 160x120"):
        tracks(save(labels().T))
    path = save(NOISE)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(ValueError, match="truncated"):
        tracks(path)
