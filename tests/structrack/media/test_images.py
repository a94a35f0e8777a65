import struct

import cv2
import numpy as np
import pytest

from structrack.media.images import read_image, write_image

PICTURE = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)


@pytest.mark.parametrize("name", ["é 100%d.png", "a.tif", "a.ppm"])
def test_16_bit_files_are_read_at_any_path(tmp_path, name):
    write_image(tmp_path / name, PICTURE.astype(np.uint16) * 257)
    assert np.array_equal(read_image(tmp_path / name), PICTURE.astype(np.uint16) * 257)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif", ".webp"])
@pytest.mark.parametrize("share", [0, 0.01, 0.9])
def test_an_empty_or_truncated_file_is_named(tmp_path, suffix, share):
    path = tmp_path / f"frame{suffix}"
    write_image(path, PICTURE)
    assert read_image(path).shape == PICTURE.shape
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(ValueError, match=f"frame{suffix}: .*(empty|truncated)"):
        read_image(path)


@pytest.mark.parametrize("metadata", [0, 5000])
def test_a_huge_header_is_refused_before_decoding(tmp_path, monkeypatch, metadata):
    data = bytearray(cv2.imencode(".jpg", PICTURE)[1])
    struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, 30000, 30000)
    data[2:2] = b"\xff\xfe" + struct.pack(">H", metadata + 2) + bytes(metadata)  # a comment
    (tmp_path / "huge.jpg").write_bytes(data)
    monkeypatch.delattr(cv2, "imdecode")
    with pytest.raises(ValueError, match="30000x30000 is over the limit"):
        read_image(tmp_path / "huge.jpg")
