from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from structrack.media.sources import VideoFile
from structrack_core.imaging.levels import Stretch

ALL = list(range(40))
B_FRAMES = {"bf": "2"}
KINDS = [
    ("a.mp4", "libx264", {}),
    ("a.mkv", "libx264", {}),
    ("a.ts", "libx264", {}),
    ("a.m2ts", "libx264", {}),
    ("a.avi", "libx264", {}),
    ("a.flv", "libx264", {}),
    ("a.avi", "mjpeg", {}),
    ("a.mov", "mjpeg", {}),
    ("a.avi", "mpeg4", B_FRAMES),
    ("a.mpg", "mpeg2video", B_FRAMES),
    ("a.webm", "libvpx-vp9", {"deadline": "realtime"}),
    ("a.wmv", "wmv2", {}),
]
UNEVEN = np.cumsum([0, *np.random.default_rng(0).choice([20, 40, 50, 300], 39)]).tolist()


def indices(path, counting, *span):
    """The index that each frame shows, and the message that ended the reading."""
    found = []
    try:
        found.extend(counting.index(frame.image) for frame in VideoFile(path).frames(*span))
    except ValueError as error:
        return found, str(error)
    return found, None


def places(path):
    with av.open(str(path)) as container:
        return sorted({packet.pos for packet in container.demux(video=0)} - {None})


@pytest.fixture(params=KINDS, ids=lambda kind: f"{kind[0]} {kind[1]}")
def video(request, tmp_path, write_video, counting):
    name, codec, options = request.param
    return write_video(tmp_path / name, counting.pictures(40), None, codec, {"g": "8"} | options)


def test_every_frame_comes_once_with_its_number_and_time(video, counting):
    source = VideoFile(video)
    assert source.fps == 25
    assert source.length == pytest.approx(40, abs=2)
    for first, last in ((1, None), (7, 12), (38, 99)):
        frames = list(source.frames(first, last))
        expected = ALL[first - 1 : last]
        assert [counting.index(frame.image) for frame in frames] == expected
        assert [frame.number - 1 for frame in frames] == expected
        assert [frame.time * 25 for frame in frames] == pytest.approx(expected)


@pytest.mark.parametrize("noise", [False, True])
@pytest.mark.parametrize("share", [0.3, 0.5, 0.7])
def test_damage_never_renumbers_later_frames(video, counting, share, noise):
    data, starts = bytearray(video.read_bytes()), places(video)
    index = int(share * len(starts))
    start, end = starts[index] - 8, starts[index + 2]
    with av.open(str(video)) as container:
        packets = container.demux(video=0)
        intact = next(n for n, packet in enumerate(packets) if packet.pos == starts[index])
    data[start:end] = np.random.default_rng(0).bytes(end - start) if noise else bytes(end - start)
    video.write_bytes(data)
    found, message = indices(video, counting)
    assert f"damaged at frame {len(found) + 1}," in message
    assert len(found) == pytest.approx(intact, abs=4)
    assert found[:-4] == ALL[: len(found)][:-4]  # the last few may show the damage
    assert indices(video, counting, 1, len(found)) == (found, None)


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.avi"])
def test_the_first_lost_frame_is_named(tmp_path, write_video, counting, name):
    video = write_video(tmp_path / name, counting.pictures(40), options={"g": "1"})
    data, starts = bytearray(video.read_bytes()), places(video)
    before = {"a.mkv": 3, "a.ts": 0, "a.avi": 8}[name]  # the bytes that introduce a packet
    data[starts[20] - before : starts[22] - before] = bytes(starts[22] - starts[20])
    video.write_bytes(data)
    found, message = indices(video, counting)
    assert found == ALL[:20]
    assert "damaged at frame 21," in message


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.flv"])
def test_a_file_cut_short_gives_no_frame_from_beyond_a_missing_one(
    tmp_path, write_video, counting, name
):
    muxer = {"movflags": "faststart"} if name == "a.mp4" else None
    video = write_video(tmp_path / name, counting.pictures(40), None, "libx264", muxer=muxer)
    data = video.read_bytes()
    for index, place in list(enumerate(places(video)))[20:26]:
        video.write_bytes(data[: place + 700])
        found, message = indices(video, counting)
        assert message is None
        assert len(found) > index - 5
        assert found[:-3] == ALL[: len(found) - 3]  # half a frame is mended from those before it
        assert all(shown <= place for place, shown in enumerate(found))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv"])
def test_a_variable_frame_rate_is_no_damage(tmp_path, write_video, counting, name):
    sound = (np.zeros(44100 * 4), "aac")
    video = write_video(tmp_path / name, counting.pictures(40), UNEVEN, sound=sound)
    assert indices(video, counting) == (ALL, None)
    assert [1000 * frame.time for frame in VideoFile(video).frames()] == pytest.approx(UNEVEN)


def test_recordings_that_are_joined_or_begun_midway_are_read(tmp_path, write_video, counting):
    pictures, options = counting.pictures(40), {"g": "8", "bf": "0", "sc_threshold": "0"}
    parts = [
        write_video(tmp_path / f"{n}.ts", pictures[n : n + 20], options=options) for n in (0, 20)
    ]
    joined = tmp_path / "joined.ts"
    joined.write_bytes(parts[0].read_bytes() + parts[1].read_bytes())
    assert indices(joined, counting) == (ALL, None)
    assert [frame.time * 25 for frame in VideoFile(joined).frames()] == pytest.approx(ALL)
    joined.write_bytes(parts[0].read_bytes()[places(parts[0])[3] :])
    assert indices(joined, counting) == (ALL[8:20], None)


def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path, write_video, counting):
    times = [40 * (index - 5) for index in ALL]
    video = write_video(tmp_path / "trimmed.mp4", counting.pictures(40), times)
    assert indices(video, counting) == (ALL[5:], None)
    assert (VideoFile(video).length, next(VideoFile(video).frames()).time) == (35, 0)


def test_a_bare_stream_is_timed_by_its_rate(tmp_path, write_video, counting):
    video = write_video(tmp_path / "a.h264", counting.pictures(40))
    assert [frame.time * 25 for frame in VideoFile(video).frames()] == pytest.approx(ALL)


def test_a_change_of_size_is_scaled_as_by_a_player(tmp_path, write_video, counting):
    pictures = counting.pictures(20)
    larger = [cv2.resize(picture, None, fx=2, fy=2) for picture in pictures[10:]]
    parts = write_video(tmp_path / "1.ts", pictures[:10]), write_video(tmp_path / "2.ts", larger)
    (tmp_path / "a.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert indices(tmp_path / "a.ts", counting) == (ALL[:20], None)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_all_eight_orientations_are_applied(
    tmp_path, write_video, demo_frames, name, quarters, mirrored
):
    stored = demo_frames()[0][0]
    turn = (90 * quarters, mirrored)
    source = VideoFile(write_video(tmp_path / name, [stored] * 2, turn=turn, aspect=Fraction(2)))
    shown = np.rot90(stored, quarters)[:, :: -1 if mirrored else 1]
    for frame in source.frames():
        assert np.abs(frame.image - shown.astype(int)).mean() < 4
    assert source.playback.pixel_aspect == Fraction(2) ** (-1 if quarters % 2 else 1)


@pytest.mark.parametrize(
    ("layout", "convert"),
    [
        ("gray16le", lambda bgr: bgr[..., 1].astype(np.uint16) + 7700),
        ("grayf32le", lambda bgr: bgr[..., 1] / np.float32(20) + 22),
        ("gbrp16le", lambda bgr: bgr.astype(np.uint16) + 300),
    ],
)
def test_deep_lossless_video_gives_its_values(tmp_path, write_video, demo_frames, layout, convert):
    image = convert(demo_frames()[0][0])
    name, codec = ("a.mov", "exr") if "f32" in layout else ("a.mkv", "ffv1")
    video = write_video(tmp_path / name, [image] * 2, None, codec, layout=layout)
    assert np.array_equal(next(VideoFile(video).frames()).image, image)


@pytest.mark.parametrize(("gain", "dtype"), [(257, np.uint8), (12, np.uint16)])
def test_ten_bit_video_keeps_its_depth_where_the_picture_needs_it(
    tmp_path, write_video, demo_frames, gain, dtype
):
    picture = demo_frames()[0][0]
    images = [picture.astype(np.uint16) * gain] * 2
    video = write_video(tmp_path / "a.mkv", images, None, "ffv1", layout="yuv420p10le")
    image = next(VideoFile(video).frames()).image
    assert image.dtype == dtype
    assert np.corrcoef(Stretch(image)(image).ravel(), picture.ravel())[0, 1] > 0.98


@pytest.mark.parametrize("width", [30, 48, 318, 319])
def test_every_column_is_converted(tmp_path, write_video, width):
    picture = np.full((35, width, 3), (40, 180, 220), np.uint8)
    video = write_video(tmp_path / "a.mkv", [picture] * 3, None, "ffv1")
    for frame in VideoFile(video).frames():
        np.testing.assert_allclose(frame.image, picture, atol=4)


@pytest.mark.parametrize("name", ["é 5%d.mp4", "rtp:a.mp4", "-a.mp4"])
def test_any_name_is_a_file(tmp_path, monkeypatch, write_video, counting, name):
    write_video(tmp_path / name, counting.pictures(3))
    monkeypatch.chdir(tmp_path)
    assert indices(type(tmp_path)(name), counting) == ([0, 1, 2], None)
