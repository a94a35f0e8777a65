"""`structrack workspace --import`, judged by what the toolkit then reads."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from tests.structrack.vot.tiny_sequences import ROWS, dataset, lay_out, lefts, plain, snapshot
from vot.experiment.helpers import MultiObjectHelper
from vot.experiment.multistart import find_anchors


def test_each_layout_is_imported_with_linked_frames(cli):
    vot = {
        "groundtruth.txt": ROWS,
        "sequence": "channels.color=rgb/%08d.jpg\nfps=25\n",
        "occlusion.tag": "0\n1\n0\n",
        "anchor.value": "1\n0\n0\n",
    }
    got = {
        "groundtruth.txt": ROWS,
        "absence.label": "0\n1\n0\n",
        "cover.label": "8\n1\n8\n",
        "meta_info.ini": "[METAINFO]\nanno_fps: 10Hz\n",
    }
    lasot = {"groundtruth.txt": ROWS, "out_of_view.txt": "0,0,1", "full_occlusion.txt": "0,0,0"}
    two = {"groundtruth_rect.1.txt": ROWS, "groundtruth_rect.2.txt": "7\t2\t3\t4\r\n" * 3}
    lay_out("data/vot/ball", "rgb/{:08d}.jpg", 3, vot)
    lay_out("data/got/GOT-10k_Val_000001", "{:08d}.jpg", 3, got)
    lay_out("data/got/GOT-10k_Test_000001", "{:08d}.jpg", 3, {"groundtruth.txt": "5,2,3,4\n"})
    lay_out("data/lasot/cat/cat-1", "img/{:08d}.jpg", 3, lasot)
    lay_out("data/otb/Jogging", "img/{:04d}.jpg", 3, two)
    lay_out("data/otb/Human4", "img/{:04d}.jpg", 3, two | {"groundtruth_rect.1.txt": ""})
    lay_out("data/otb/David", "img/{:04d}.jpg", 770, {"groundtruth_rect.txt": "9,2,3,4\n" * 471})
    before = snapshot("data")

    assert "8 sequences" in cli("workspace", "w", "--import", "data").succeeded()
    found = dataset()
    assert {sequence.name: lefts(sequence.groundtruth()) for sequence in found} == {
        "ball": [1, 2, 3],
        "GOT-10k_Val_000001": [1, None, 3],
        "GOT-10k_Test_000001": [5, None, None],
        "cat-1": [1, 2, None],
        "Jogging-1": [1, 2, 3],
        "Jogging-2": [7, 7, 7],
        "Human4": [7, 7, 7],
        "David": [9] * 471,
    }
    assert Path(found["David"].frame(0).filename()).samefile("data/otb/David/img/0300.jpg")
    assert [found[name].metadata("fps") for name in ("ball", "GOT-10k_Val_000001")] == [25, 10]
    assert [found["ball"].tags(index) for index in range(3)] == [[], ["occlusion"], []]
    assert find_anchors(found["ball"]) == ([0], [])
    assert set(found["Jogging-2"].tags(2)) == {"OCC", "DEF", "OPR"}
    assert snapshot("data") == before


def test_a_video_is_imported_with_an_annotation_for_each_object(cli, demo_frames):
    images = demo_frames()[0][:3]
    video = cv2.VideoWriter("my clip.avi", cv2.VideoWriter.fourcc(*"MJPG"), 12, (320, 240))
    for image in images:
        video.write(image)
    video.release()
    Path("a.csv").write_text("x;y;w;h\n1,5;2;3;4\nNaN;NaN;NaN;NaN\n3;2;3;4\n")
    Path("b.txt").write_text(ROWS + "4,2,3,4\n")
    arguments = ("workspace", "w", "--import", "my clip.avi", "--annotation", "a.csv")
    assert "4 rows for 3 frames" in cli(*arguments, "--annotation", "b.txt").failed()
    Path("b.txt").write_text(ROWS)
    assert "stack multiobject" in cli(*arguments, "--annotation", "b.txt").failed()
    assert not Path("w").exists()

    cli(*arguments, "--annotation", "b.txt", "--stack", "multiobject").succeeded()
    sequence = dataset()["my_clip"]
    assert (lefts(sequence.object("1")), lefts(sequence.object("2"))) == ([1.5, 0, 3], [1, 2, 3])
    assert sequence.object("1", 1).is_empty()
    assert sequence.metadata("fps") == 12
    assert cv2.absdiff(cv2.imread(sequence.frame(2).filename()), images[2]).mean() < 4


def test_anchors_lie_on_visible_frames_and_point_to_the_longer_side(cli):
    rows = ["nan,nan,nan,nan\n" if 45 < index < 53 else "1,2,3,4\n" for index in range(130)]
    cli("workspace", "w", "--import", plain("clip", "".join(rows))).succeeded()
    cli("workspace", "w", "--stack", "multistart").succeeded()
    assert find_anchors(dataset()["clip"]) == ([0, 53], [100, 129])


@pytest.mark.parametrize("name", ["../../out", "<b>é 5%d [1]", "..", "視頻", "a\nb", "list.txt"])
def test_any_name_becomes_a_plain_folder_inside_the_workspace(cli, tmp_path, name):
    cli("workspace", "in/w", "--import", plain("é 5% [x]"), "--name", name).succeeded()
    (sequence,) = dataset("in/w")
    assert lefts(sequence.groundtruth()) == [1, 2, 3]
    assert sequence.name.isascii()
    assert Path(sequence.frame(0).filename()).parents[2] == tmp_path / "in/w/sequences"
    assert {path.name for path in tmp_path.iterdir()} == {"in", "é 5% [x]"}


def test_what_would_stop_a_run_is_refused_before_anything_is_written(cli):
    plain("gap/a"), plain("gap/b", "1,2,3,4\n0,0,0,0\n"), plain("none", "0,0,0,0\n0\n")
    plain("twins/train/clip"), plain("twins/test/clip")
    ended = cli("workspace", "w", "--stack", "supervised", "--import", "gap")
    assert "b has frames without a target" in ended.failed()
    assert "in every frame" in cli("workspace", "w", "--import", "none").failed()
    assert "two sequences" in cli("workspace", "w", "--import", "twins").failed()
    assert "--list-stacks" in cli("workspace", "w", "--stack", "vot2051").failed()
    assert not Path("w").exists()


def truth(name=""):
    return Path(f"w/sequences/clip/groundtruth{name}.txt").read_text().split()


def test_absent_and_not_annotated_stay_apart_for_the_toolkit(cli):
    Path("a.txt").write_text("1,2,3,4\n0\n1\nnan,nan,nan,nan\n")
    arguments = ("--stack", "multiobject", "--import", plain("clip", "1,1,1,1\n" * 4))
    cli("workspace", "w", *arguments, "--annotation", "a.txt").succeeded()
    assert truth() == ["1,2,3,4", "0", "0", "0,0,0,0"]
    ended = cli("workspace", "s", "--stack", "supervised", "--import", plain("b", "1,2,3,4\n0\n"))
    assert "frames without a target" in ended.failed()


def test_a_file_of_several_objects_gives_each_its_ground_truth(cli):
    rows = "1,_a/b,1,2,3,4,1\n2,_a/b,1,2,3,4,0\n1,dog,5,2,3,4,1\n3,dog,6,2,3,4,1\n1,never,,,,,0\n"
    Path("a.csv").write_text("frame,target,x,y,w,h,visible\n" + rows)
    arguments = ("workspace", "w", "--import", plain("clip"), "--annotation", "a.csv")
    assert "has 2 objects; use the stack multiobject" in cli(*arguments).failed()
    cli(*arguments, "--stack", "multiobject").succeeded()
    assert set(dataset()["clip"].objects()) == {"a_b", "dog"}
    assert (truth("_a_b"), truth("_dog")) == (
        ["1,2,3,4", "0,0,0,0", "0"],
        ["5,2,3,4", "0", "6,2,3,4"],
    )
    Path("a.csv").write_text("frame,target,x,y,w,h\n1,a b,1,2,3,4\n1,A_b,1,2,3,4\n")
    assert "names differ only" in cli(*arguments).failed()


def test_a_late_object_has_codes_before_its_start_where_the_toolkit_runs_it(cli, monkeypatch):
    Path("gt.txt").write_text("".join(f"{row},5,6,7,8,1,1,1\n" for row in ("1,1", "2,2", "3,1")))
    arguments = ("workspace", "w", "--stack", "multiobject", "--import", plain("clip"))
    monkeypatch.setattr("vot.__version__", "0.7.4")
    refusal = cli(*arguments, "--annotation", "gt.txt").failed()
    assert "object 2 first appears in frame 2" in refusal
    assert '"vots"' in refusal
    monkeypatch.setattr("vot.__version__", "0.9.0")
    cli(*arguments, "--annotation", "gt.txt").succeeded()
    assert truth("_2") == ["0", "5,6,7,8", "0,0,0,0"]
    helper = MultiObjectHelper(dataset()["clip"])
    assert (helper.new(0), helper.new(1)) == (["1"], ["2"])


def test_a_folder_begins_with_its_first_object(cli):
    files = {"groundtruth.txt": "0\n2,2,3,4\n3,2,3,4\n", "a.tag": "0\n1\n0", "b.value": "7\n8\n9"}
    ended = cli("workspace", "w", "--import", lay_out("clip", "{:08d}.jpg", 3, files))
    assert "clip begins at frame 2" in ended.err
    (sequence,) = dataset()
    assert lefts(sequence.groundtruth()) == [2, 3]
    assert Path(sequence.frame(0).filename()).samefile("clip/00000002.jpg")
    assert (sequence.tags(0), sequence.values(0)) == (["a"], {"b": 8})


def test_a_video_begins_with_its_first_object(cli):
    def record(greys):
        video = cv2.VideoWriter("clip.avi", cv2.VideoWriter.fourcc(*"MJPG"), 12, (32, 24))
        for grey in greys:
            video.write(np.full((24, 32, 3), grey, np.uint8))
        video.release()

    record([0, 50, 100, 150, 200])
    Path("a.csv").write_text("frame,x,y,w,h\n4,1,2,3,4\n5,2,2,3,4\n")
    arguments = ("workspace", "w", "--import", "clip.avi", "--annotation", "a.csv")
    for _ in range(2):
        cli(*arguments).succeeded()
    assert truth() == ["1,2,3,4", "2,2,3,4"]
    greys = [frame.image().mean() for frame in dataset()["clip"]]
    assert greys == pytest.approx([150, 200], abs=3)
    record([0, 50, 100, 150, 250])
    assert "already holds other frames" in cli(*arguments).err


@pytest.mark.parametrize("code", "01")
def test_frames_that_are_not_annotated_cost_no_quality_in_the_stock_toolkit(cli, vot, code):
    Path("a.txt").write_text(f"4,4,9,9\n{code}\n" * 10)
    clip = plain("clip", "1,1,1,1\n" * 20)
    cli("workspace", "w", "--stack", "multiobject", "--import", clip, "--annotation", "a.txt")
    Path("w/results/fct/multiobject/clip").mkdir(parents=True)
    Path("w/results/fct/multiobject/clip/clip_001.txt").write_text("1\n" + "4,4,9,9\n" * 19)
    vot("analysis", "--workspace", Path("w").absolute(), "--name", "a", "fct").succeeded()
    analysis = json.loads(Path("w/analysis/a.json").read_text())
    assert analysis["results"]["multiobject"]["results"][0] == [[pytest.approx(0.9)]]
