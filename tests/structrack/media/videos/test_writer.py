from fractions import Fraction

import av
import numpy as np
import pytest

from structrack.media.sources import Frame, Playback, VideoFile
from structrack.media.videos.writer import CONTAINERS, open_video

RATE = 44100


def copy(source, path, *span):
    video = VideoFile(source)
    frames = list(video.frames(*span))
    with open_video(path, video.playback, frames[0]) as writer:
        for frame in frames:
            writer.write(frame.image, frame.time)
    return VideoFile(path)


def beep(start, seconds):
    """A tone of a tenth of a second in silence."""
    time = np.arange(round(seconds * RATE)) / RATE
    return 0.5 * np.sin(2 * np.pi * 880 * time) * (np.abs(time - start - 0.05) < 0.05)


def heard(path):
    """When the tone begins and the sound ends, in seconds from the first frame."""
    origin = VideoFile(path).playback.sound.origin
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    loud = np.abs(np.hstack([frame.to_ndarray()[0] for frame in frames])) > 0.1
    return frames[0].time - origin + np.array([loud.argmax(), len(loud)]) / frames[0].sample_rate


@pytest.mark.parametrize("suffix", CONTAINERS)
def test_it_is_h264_as_browsers_play_it_with_every_pixel_and_true_colours(tmp_path, suffix):
    picture = np.full((119, 159, 3), (40, 180, 220), np.uint8)
    picture[-1], picture[:, -1] = 255, 255
    path = tmp_path / f"é 5%d{suffix}"
    with open_video(path, Playback(30000 / 1001, Fraction(2)), Frame(1, picture)) as writer:
        for index in range(20):
            writer.write(picture, index * 1001 / 30000)
    with av.open(str(path)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.profile) == ("h264", "yuv420p", "High")
    video = VideoFile(path)
    frames = list(video.frames())
    assert (len(frames), video.playback.pixel_aspect) == (20, 2)
    assert video.fps == pytest.approx(29.97, abs=0.01)
    assert frames[-1].image.shape == (120, 160, 3)
    assert np.abs(frames[-1].image[:119, :159] - picture.astype(int))[:110, :150].max() <= 4
    assert frames[-1].image[118, :].min() > 220 and frames[-1].image[:, 158].min() > 220


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv"])
def test_uneven_timing_is_kept(tmp_path, write_video, counting, suffix):
    times = [0, 30, 70, 100, 300, 320, 340, 700, 1730, 1760, 1800, 2500]
    source = write_video(tmp_path / "in.mp4", counting.pictures(12), times)
    frames = list(copy(source, tmp_path / f"out{suffix}", 3).frames())
    assert [1000 * frame.time + 70 for frame in frames] == pytest.approx(times[2:], abs=1)
    assert [counting.index(frame.image) for frame in frames] == list(range(2, 12))


@pytest.mark.parametrize(
    ("name", "codec", "late", "suffix"),
    [
        ("in.mp4", "aac", 0, ".mp4"),
        ("in.ts", "mp2", 0, ".mov"),
        ("in.mkv", "flac", 0.7, ".mp4"),
        ("in.avi", "pcm_s16le", 0, ".mkv"),
        ("in.mp4", "aac", 0, ".avi"),
    ],
)
@pytest.mark.parametrize("first", [1, 13])
def test_the_sound_stays_in_step_and_ends_with_the_frames(
    tmp_path, write_video, counting, name, codec, late, suffix, first
):
    sound = (beep(1 - late, 1.4 - late if late else 3), codec, late)
    video_codec = "mjpeg" if name == "in.avi" else "libx264"
    source = write_video(tmp_path / name, counting.pictures(60), None, video_codec, sound=sound)
    copy(source, path := tmp_path / f"out{suffix}", first, 50)
    skipped = (first - 1) / 25
    tone, end = heard(path)
    assert tone == pytest.approx(1 - skipped, abs=0.03)
    assert end == pytest.approx(2 - skipped, abs=0.06)
