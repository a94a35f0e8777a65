"""The stock toolkit takes our server through every kind of experiment."""

import json
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from vot.region import Mask, Special, calculate_overlaps
from vot.region.io import read_trajectory

import structrack
import structrack_core
from structrack.media.annotations import read_annotations
from structrack.media.folders import list_images
from structrack.media.images import write_image
from structrack.regions import Region
from structrack_core.imaging.masks import fill_box

NEWER_TOOLKIT = Path(sys.prefix, "toolkit-0.9.0")  # `make test` installs it
TOOLKITS = [
    pytest.param(("0.7.4", {}), id="0.7.4"),
    pytest.param(
        ("0.9.0", {"PYTHONPATH": str(NEWER_TOOLKIT)}),
        id="0.9.0",
        marks=pytest.mark.skipif(not NEWER_TOOLKIT.exists(), reason="0.9.0 is not installed"),
    ),
]
GONE = range(6, 9)


@pytest.fixture
def score(vot):
    """Evaluates and analyses with `vot`, and returns each experiment's analyses."""

    def run(root, tracker="fct", toolkit=("0.7.4", {})):
        version, env = toolkit
        vot("evaluate", "--workspace", root, tracker, env=env).succeeded()
        ended = vot("analysis", "--workspace", root, "--name", "scores", tracker, env=env)
        assert (root / "analysis" / "scores.json").exists(), ended.err
        analysis = json.loads((root / "analysis" / "scores.json").read_text())
        assert analysis["toolkit"] == version
        results = analysis["results"].items()
        return {name: [rows[0] for rows in item["results"]] for name, item in results}

    return run


def stored(root, run, tracker="fct"):
    return read_trajectory(str(root / "results" / tracker / f"{run}.bin"))


def as_mask(box):
    return Region.from_mask(fill_box(box, (320, 240)))


def hide_target(clip):
    """Blanks a few frames, and marks the target absent in them."""
    rows = (clip / "groundtruth.txt").read_text().splitlines()
    for index in GONE:
        noise = np.random.default_rng(index).integers(100, 110, (240, 320, 3), np.uint8)
        write_image(list_images(clip)[index], noise)
        rows[index] = "nan,nan,nan,nan"
    (clip / "groundtruth.txt").write_text("\n".join(rows))
    return clip


def test_supervised_and_realtime_runs_restart_in_place(
    tmp_path, make_clip, make_workspace, short_stack, score
):
    clip = make_clip(
        tmp_path / "clip", "rotation", 30, region=lambda box: Region.from_points(box.corners())
    )
    rows = (clip / "groundtruth.txt").read_text().splitlines()
    rows[13] = "290,5,20,20"  # where no tracker is, so it fails here
    (clip / "groundtruth.txt").write_text("\n".join(rows))
    stack = short_stack(tmp_path, "supervised", "realtime")
    root = make_workspace(tmp_path / "two words", stack, clip)
    scores = score(root)

    run = stored(root, "baseline/clip/clip_001")
    codes = {index: region.code for index, region in enumerate(run) if isinstance(region, Special)}
    assert codes == {0: 1, 13: 2, 14: 0, 15: 0, 16: 0, 17: 0, 18: 1}
    tracker, images = structrack.create("fct"), [cv2.imread(str(f)) for f in list_images(clip)]
    tracker.init(images[18], read_annotations(clip / "groundtruth.txt")[18])
    expected = [tracker.update(image).polygon for image in images[19:]]
    np.testing.assert_allclose([region.points() for region in run[19:]], expected, atol=1e-3)
    (eao,), (accuracy, *_), failures, _ = scores["baseline"]
    assert (eao > 0.6, accuracy > 0.6, failures) == (True, True, [1])

    assert len(stored(root, "realtime/clip/clip_001")) == 30
    assert 0 < scores["realtime"][0][0] <= 1


def test_multistart_with_masks(tmp_path, make_clip, make_workspace, short_stack, score):
    clip = make_clip(tmp_path / "clip", "scale", region=as_mask)
    root = make_workspace(tmp_path / "w", short_stack(tmp_path, "multistart"), clip)
    (eao,), (accuracy, robustness, *_), _ = score(root)["multistart"]
    assert (eao > 0.6, accuracy > 0.6, robustness) == (True, True, 1)
    for anchor in (0, 11):
        run = stored(root, f"multistart/clip/clip_{anchor:08d}")
        assert [type(region) for region in run] == [Special] + [Mask] * 11


@pytest.mark.parametrize("toolkit", TOOLKITS)
def test_a_lost_target_is_absent_in_long_term_use(
    tmp_path, make_clip, make_workspace, score, toolkit
):
    clip = hide_target(make_clip(tmp_path / "clip", "scale"))
    root = make_workspace(tmp_path / "w", "longterm", clip)
    precision, recall, f_score = score(root, toolkit=toolkit)["longterm"][0]
    assert (precision > 0.5, recall > 0.3, f_score > 0.4) == (True, True, True)
    run = stored(root, "longterm/clip/clip_001")
    assert [region.is_empty() for region in run[1 : GONE.stop]] == [False] * 5 + [True] * 3
    lines = (root / "results/fct/longterm/clip/clip_001_confidence.value").read_text().splitlines()
    confidence = np.array(lines[1 : GONE.stop], float)
    assert confidence[:5].min() > confidence[5:].max()


@pytest.mark.parametrize("toolkit", TOOLKITS)
def test_a_lost_target_is_never_absent_in_short_term_use(
    tmp_path, make_clip, make_workspace, score, toolkit
):
    clip = hide_target(make_clip(tmp_path / "clip", "scale"))
    root = make_workspace(tmp_path / "w", "unsupervised", clip)
    assert 0.3 < score(root, toolkit=toolkit)["unsupervised"][0][0] <= 1
    assert not any(region.is_empty() for region in stored(root, "unsupervised/clip/clip_001")[1:])


@pytest.mark.parametrize("toolkit", TOOLKITS)
def test_two_objects_at_once(tmp_path, make_clip, make_workspace, score, toolkit):
    clip = make_clip(tmp_path / "clip", "lighting", region=as_mask)
    (clip / "groundtruth.txt").rename(clip / "groundtruth_face.txt")
    (clip / "groundtruth_spoon.txt").write_text("170,140,50,55\n" * 12)
    root = make_workspace(tmp_path / "w", "multiobject", clip)
    assert 0.6 < score(root, toolkit=toolkit)["multiobject"][0][0] <= 1
    for name in ("face", "spoon"):
        truth = read_trajectory(str(clip / f"groundtruth_{name}.txt"))
        run = stored(root, f"multiobject/clip/clip_{name}_001")
        assert min(calculate_overlaps(run[1:], truth[1:])) > 0.5


def test_trax_over_a_socket(tmp_path, make_clip, make_workspace, score):
    entry = "import structrack; structrack.serve('fct')\nsocket = true"
    clip = make_clip(tmp_path / "clip", "scale")
    root = make_workspace(tmp_path / "w", "unsupervised", clip, trackers={"far": entry})
    assert score(root, "far")["unsupervised"][0][0] > 0.6


def test_two_cold_starts_at_once_from_a_read_only_install_with_a_short_timeout(
    tmp_path, make_clip, make_workspace, command
):
    install = tmp_path / "install"
    for package in (structrack, structrack_core):
        source = Path(package.__file__).parent
        shutil.copytree(source, install / source.name, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path for path in install.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()  # a file in its place stops even root from caching here
    entry = (
        f"import structrack; structrack.serve('fct')\npaths = {install}\ntimeout = 1\n"
        f"env_XDG_CACHE_HOME = {tmp_path / 'cache'}\nenv_NUMBA_CACHE_DIR ="
    )
    clips = [make_clip(tmp_path / name, count=4) for name in "ab"]
    root = make_workspace(tmp_path / "w", "unsupervised", *clips, trackers={"cold": entry})
    assert "2 run" in command("evaluate", "cold", "--workspace", root, "--jobs", 2).succeeded()
    assert any((tmp_path / "cache").rglob("*.nbc"))
