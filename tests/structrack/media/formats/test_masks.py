import numpy as np

from structrack.media.formats.masks import read_mask
from structrack.media.images import write_image

PICTURE = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)


def test_masks_are_read_however_they_were_painted(tmp_path):
    mask = np.zeros((40, 60), np.uint8)
    mask[10:27, 21:44] = 1
    pictures = {
        "labels.png": mask,
        "deep.png": mask.astype(np.uint16),
        "red.png": np.dstack([0 * mask, 0 * mask, 128 * mask]),
        "cut-out.png": np.dstack([PICTURE, 255 * mask]),
        "lossy.jpg": 255 * mask,
    }
    for name, picture in pictures.items():
        write_image(tmp_path / name, picture)
        assert np.array_equal(read_mask(tmp_path / name), mask), name
