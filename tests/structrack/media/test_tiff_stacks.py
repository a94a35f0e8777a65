import cv2
import numpy as np
import pytest
import tifffile

from structrack.media import tiff_stacks
from structrack.media.sources import open_source

RANDOM = np.random.default_rng(0)
GREY = RANDOM.integers(0, 4096, (7, 24, 32), np.uint16)


def read(path, *span):
    return np.array([frame.image for frame in open_source(path).frames(*span)])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bigtiff": True},
        {"byteorder": ">"},
        {"compression": "zlib"},
        {"imagej": True},
        {"imagej": True, "truncate": True, "byteorder": ">"},
        {"ome": True, "metadata": {"axes": "TYX"}},
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_pages_are_frames_with_their_own_values(tmp_path, monkeypatch, dtype, options):
    monkeypatch.setattr(tiff_stacks, "BATCH_PIXELS", 3 * GREY[0].size)
    path, pages = tmp_path / "é 1%d.TIF", GREY.astype(dtype)
    tifffile.imwrite(path, pages, **options)
    assert open_source(path).length == 7
    assert read(path).dtype == dtype
    assert np.array_equal(read(path), pages)
    assert np.array_equal(read(path, 2, 6), pages[1:6])


def test_colour_is_bgr_and_opencvs_lzw_is_read(tmp_path):
    pages = RANDOM.integers(0, 2**16, (5, 24, 32, 3), np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", pages[..., ::-1], photometric="rgb")
    cv2.imwritemulti(str(tmp_path / "b.tif"), list(pages))
    assert np.array_equal(read(tmp_path / "a.tif"), pages)
    assert np.array_equal(read(tmp_path / "b.tif"), pages)


def test_pages_added_one_by_one_are_read_without_their_thumbnails(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for page in GREY:
            tiff.write(page)
            tiff.write(page[::4, ::4], subfiletype=1)
    assert np.array_equal(read(tmp_path / "a.tif", 3), GREY[2:])


@pytest.mark.parametrize(
    ("notes", "seconds"),
    [({"finterval": 2.5}, 2.5), ({"finterval": 50, "tunit": "ms"}, 0.05), ({"fps": 4}, 0.25)],
)
def test_imagejs_interval_gives_the_time(tmp_path, notes, seconds):
    tifffile.imwrite(tmp_path / "a.tif", GREY, imagej=True, metadata={"axes": "TYX"} | notes)
    assert next(open_source(tmp_path / "a.tif").frames(3)).time == pytest.approx(2 * seconds)


def test_channels_are_not_taken_for_frames(tmp_path):
    pages = GREY[:6].reshape(3, 2, 24, 32)
    tifffile.imwrite(tmp_path / "a.tif", pages, imagej=True, metadata={"axes": "TCYX"})
    with pytest.raises(ValueError, match="3 T by 2 C pages"):
        open_source(tmp_path / "a.tif")


def test_a_stack_is_not_taken_for_one_frame_of_a_folder(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", GREY)
    with pytest.raises(ValueError, match=r"a\.tif has 7 pages"):
        open_source(tmp_path)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.9])
@pytest.mark.parametrize("writer", ["tifffile", "opencv", "one header"])
def test_a_stack_cut_short_is_one_line(cli, tmp_path, caplog, writer, share):
    path = tmp_path / "a.tif"
    if writer == "opencv":
        cv2.imwritemulti(str(path), list(GREY))
    else:
        tifffile.imwrite(path, GREY, imagej=True, truncate=writer == "one header")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    assert "truncated" in cli("track", path, "--tracker", "fct", "--box", "4,4,9,9").failed()
    assert not caplog.records
