"""The route to a VOTS2026 submission, and what each toolkit refuses.

CI also runs this file in an environment that has the extra `vots` in place of `vot`.
"""

import io
import json
import os
import sys
import zipfile
from pathlib import Path

import pytest
import yaml
from vot.region import Mask, calculate_overlaps
from vot.region.io import read_trajectory

from structrack.media.annotations import format_annotation
from structrack.regions import Region
from structrack.vot.workspace.versions import EXTRA
from structrack_core.geometry import RotatedBox
from structrack_core.imaging.masks import fill_box

NEWER_TOOLKIT = Path(sys.prefix, "toolkit-0.9.0")  # `make test` installs it
with_extra_vot = pytest.mark.skipif(EXTRA != "vot", reason="needs toolkit 0.7.4")


@pytest.fixture
def vots(command, cli):
    """Runs `structrack ...` on toolkit 0.9.0."""
    if EXTRA == "vots":
        return command
    if not NEWER_TOOLKIT.exists():
        pytest.skip("0.9.0 is not installed")
    path = os.pathsep.join(filter(None, [str(NEWER_TOOLKIT), os.environ.get("PYTHONPATH")]))
    return lambda *arguments: command(*arguments, env={"PYTHONPATH": path})


def as_mask(box):
    return Region.from_mask(fill_box(box, (320, 240)))


@pytest.fixture
def truths(cli, make_clip):
    """Lays out data/, where each object has only its first mask. Returns what was withheld."""
    truths = {}
    for name, starts in {"pair": {"spoon": 4, "face": 0}, "one": {"face": 0}}.items():
        file = make_clip(Path("data", name), "lighting", region=as_mask) / "groundtruth.txt"
        rows = {"face": file.read_text().split()}
        rows["spoon"] = [format_annotation(as_mask(RotatedBox.from_box((170, 140, 50, 55))))] * 12
        file.unlink()
        for label, start in starts.items():
            given = ["0"] * start + [rows[label][start]] + ["1"] * (11 - start)
            file.with_stem(f"groundtruth_{label}").write_text("\n".join(given))
            run = f"{name}/{name}_{label}" if len(starts) > 1 else f"{name}/{name}"
            truths[run] = read_trajectory(io.StringIO("\n".join(rows[label][start + 1 :])))
    return truths


def test_from_withheld_ground_truth_and_late_objects_to_an_archive(vots, truths):
    vots("workspace", "w", "--stack", "vots2026/main", "--import", "data").succeeded()
    assert "2 run" in vots("evaluate", "fct", "--workspace", "w").succeeded()
    with zipfile.ZipFile(vots("pack", "fct", "--workspace", "w").succeeded().strip()) as archive:
        manifest = yaml.safe_load(archive.read("manifest.yml"))
        assert (manifest["stack"], manifest["toolkit"]) == ("vots2026/main", "0.9.0")
        for run, truth in truths.items():
            regions = read_trajectory(io.BytesIO(archive.read(f"baseline/{run}_001.bin")))
            tracked = regions[-len(truth) :]
            assert (len(regions), {type(region) for region in tracked}) == (12, {Mask})
            assert min(calculate_overlaps(tracked, truth)) > 0.5, run
    assert "0 run, 2 up to date" in vots("evaluate", "fct", "--workspace", "w").succeeded()
    table = vots("compare", "--workspace", "w").succeeded()
    assert table.split()[:3] == ["baseline", "Frames/s", "fct"]
    assert "no ground truth" in table


def test_a_late_object_is_scored_from_its_start(vots, make_clip):
    clip = make_clip(Path("clip"), "lighting")
    (clip / "groundtruth.txt").rename(clip / "groundtruth_face.txt")
    (clip / "groundtruth_spoon.txt").write_text("0\n" * 8 + "170,140,50,55\n" * 4)
    vots("workspace", "w", "--stack", "multiobject", "--import", clip).succeeded()
    vots("evaluate", "fct", "--workspace", "w").succeeded()
    heading, row, rest, *_ = vots("compare", "--workspace", "w").succeeded().splitlines()
    assert (heading.split()[1], rest) == ("Quality", "")
    assert 0.7 < float(row.split()[1]) <= 1


def test_a_sequence_that_starts_without_any_object_says_why_it_fails(vots, make_clip):
    clip = make_clip(Path("clip"), count=2)
    vots("workspace", "w", "--stack", "vots2026/main", "--import", clip).succeeded()
    (truth,) = Path("w/sequences/clip").glob("groundtruth*")
    truth.write_text("0\n1,2,30,40\n")
    ended = vots("evaluate", "fct", "--workspace", "w")
    assert (ended.status, "needs an object in the first frame" in ended.err) == (1, True)


def test_points_are_followed_scored_and_packed(vots, make_clip, demo_frames):
    clip = make_clip(Path("w/sequences/clip"), frames="color")
    assert (
        "needs points"
        in vots("workspace", "x", "--stack", "vots2026/point", "--import", clip).failed()
    )
    (clip / "groundtruth.txt").unlink()
    (clip / "sequence").write_text("channels.color=color/%08d.jpg\nfps=30\n")
    (clip.parent / "list.txt").write_text("clip\n")
    centres = [f"{box[0]},{box[1]}" for box in demo_frames()[1]]
    (clip / "groundtruth_early.txt").write_text("\n".join(centres))
    (clip / "groundtruth_late.txt").write_text("\n".join(["0"] * 4 + centres[4:]))
    vots("workspace", "w", "--stack", "vots2026/point").succeeded()
    assert "1 run" in vots("evaluate", "fusion", "--workspace", "w").succeeded()
    vots("pack", "fusion", "--workspace", "w").succeeded()
    vots("render", "--workspace", "w", "--sequence", "clip", "--out", "v.mp4").succeeded()
    vots("compare", "--workspace", "w").succeeded()
    (file,) = Path("w").glob("reports/*/comparison.json")
    scores = json.loads(file.read_text())["experiments"]["baseline"]["Scores"]
    assert scores["Point accuracy at 2px"]["fusion"]["value"] > 0.9
    assert "Success AUC" not in scores


def marks(printed):
    entries = (" ".join(entry.split()) for entry in printed.replace("\n ", " ").splitlines())
    return {e.split()[0]: e.partition("CANNOT RUN:")[2] for e in entries}


def test_the_newer_toolkit_refuses_what_it_cannot_run(vots):
    marked = marks(vots("workspace", "--list-stacks").succeeded())
    assert not any(marked[name] for name in ("vots2026/main", "vots2026/point", "longterm"))
    assert all(".[vot]" in marked[name] for name in ("supervised", "multistart", "vot2017"))
    causes = {
        "vots2025/realtime": ".[vot]",
        "vots2026/referral": "text",
    }
    for stack, cause in causes.items():
        assert cause in marked[stack]
        assert cause in vots("workspace", "w", "--stack", stack, "--no-download").failed()
    assert not Path("w").exists()


@with_extra_vot
def test_the_older_toolkit_names_the_extra(cli, make_clip):
    marked = marks(cli("workspace", "--list-stacks").succeeded())
    assert ".[vots]" in marked["vots2026/main"]
    assert not any(marked[name] for name in ("supervised", "vots2025/realtime", "vot2017"))
    assert ".[vots]" in cli("workspace", "w", "--stack", "vots2026/main").failed()
    assert ".[vots]" in cli("workspace", "w", "--stack", "vots2026/point").failed()
    assert "--import" in cli("workspace", "w", "--stack", "otb100").failed()
    assert not Path("w").exists()

    cli("workspace", "w", "--import", make_clip(Path("clip"), count=2)).succeeded()
    Path("w/sequences/clip/groundtruth.txt").write_text("0\n1,2,30,40\n")
    assert ".[vots]" in cli("evaluate", "fct", "--workspace", "w").failed()
    Path("w/config.yaml").write_text("registry: [./trackers.ini]\nstack: vots2026/main\n")
    assert ".[vots]" in cli("pack", "fct", "--workspace", "w").failed()


@with_extra_vot
def test_a_workspace_of_the_older_toolkit_is_refused_by_the_newer(cli, vots, make_clip):
    clip = make_clip(Path("clip"), count=2)
    cli("workspace", "w", "--stack", "vot2018/shortterm", "--import", clip).succeeded()
    evaluate = ("evaluate", "fct", "--workspace", "w")
    assert ".[vot]" in vots(*evaluate).failed()
    assert "1 run" in vots(*evaluate, "--experiment", "unsupervised").succeeded()
    assert "1 up to date" in cli(*evaluate, "--experiment", "unsupervised").succeeded()
