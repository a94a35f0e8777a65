"""`structrack track` on live sources. The only servers are those of the tests, on 127.0.0.1."""

import re
import shlex
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from streaming import Camera, encode

import structrack
from structrack.media.annotations import read_tracks
from structrack.media.sources import VideoFile

MANUAL = (Path(__file__).parents[3] / "docs" / "live-video.md").read_text()
EXAMPLE_URL = "rtsp://user:password@camera.local/stream"
LOGIN, START = "me:s3cret", ("--box", "34,90,52,60")


@pytest.fixture
def camera(demo_frames):
    def start(protocol, **options):
        chunks = encode(demo_frames("motion", 40)[0], protocol)
        return Camera(chunks, protocol, login=LOGIN, **options)

    return start


def recipe(language, url):
    (text,) = re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)
    assert re.findall(r"\w+://[^\s\"]+", text) == [EXAMPLE_URL]
    return text.replace(EXAMPLE_URL, url)


def test_the_manuals_command(cli, camera, demo_frames, boxes):
    with camera("rtsp") as server:
        ended = cli(*shlex.split(recipe("sh", server.url))[1:])
    assert ended == (0, "", f"structrack: rtsp://{server.host} ended after frame 40\n")
    found = boxes(Path("rows.csv").read_text())
    np.testing.assert_allclose(found[-1], demo_frames("motion", 40)[1][-1].bounds(), atol=8)
    assert len([*VideoFile(Path("seen.mp4")).frames()]) == len(found)


def test_the_manuals_program(camera, capsys):
    with camera("rtsp") as server:
        exec(recipe("python", server.url), {})
    lines = capsys.readouterr().out.splitlines()
    assert (lines[0], lines[-1].split()[0]) == ("1 (34.0, 90.0, 52.0, 60.0)", "40")


@pytest.mark.parametrize("out", ["a.csv", "a.json", "a.xml"])
def test_a_stall_keeps_the_rows_and_the_video_and_shows_no_password(cli, camera, out):
    with camera("flv", ending="stall") as server:
        arguments = (*START, "--tracker=fct", "--timeout=2", "--out", out, "--render=a.mp4")
        message = cli("track", server.url, *arguments).failed()
    assert message == (
        f"structrack: http://{server.host} stalled after frame 40: no frame came in 2 s\n"
    )
    source = VideoFile(Path("a.mp4"))
    (track,) = read_tracks(Path(out), source.clip()).tracks.values()
    assert track[40].kind == "rectangle"
    assert [*source.frames()][-1].time == pytest.approx(39 / 30, abs=0.01)
    assert not any(b"s3cret" in file.read_bytes() for file in Path().iterdir())


def test_vots_rows_stay_in_step_with_the_frames_when_some_are_dropped(camera, tmp_path):
    with camera("flv") as server:
        run = structrack.track(server.url, {"a": (34, 90, 52, 60)}, "fct", out=tmp_path / "a.txt")
        tracked = [time.sleep(0.15) or frame for frame, _ in run]
    rows = (tmp_path / "a.txt").read_text().split()
    assert [number for number, row in enumerate(rows, start=1) if row != "0"] == tracked
    assert len(tracked) < len(rows) == 40


def test_a_piped_file_gives_the_rows_of_the_file(cli, started, demo_frames, write_video):
    video = write_video(Path("a.mp4"), demo_frames()[0])
    expected = cli("track", video, *START, "--tracker=fct").succeeded()
    with video.open("rb") as file, started("-", *START, stdin=file) as process:
        assert process.communicate()[0] == expected
    with started("-", *START, stdin=subprocess.PIPE) as process:
        process.stdin.buffer.write(video.read_bytes())
        assert process.communicate()[0] == expected


def test_a_row_comes_before_the_next_frame_and_a_stalled_pipe_ends_the_run(started, demo_frames):
    chunks = encode(demo_frames("motion", 40)[0], "flv")
    with started("-", *START, "--timeout=4", stdin=subprocess.PIPE) as process:
        for numbers in (range(36), [36], [37]):
            process.stdin.buffer.write(b"".join(chunks[number] for number in numbers))
            process.stdin.buffer.flush()
            assert any(row.startswith(f"{numbers[-1] + 1},") for row in process.stdout)
        assert process.wait() == 1
        assert "standard input stalled after frame 38" in process.stderr.read()
