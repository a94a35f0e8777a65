"""`structrack compare` scores only what has ground truth and up-to-date results, and says so."""

import json
import shutil
from pathlib import Path

import pytest
from vot.region import Rectangle, Special
from vot.tracker.results import Trajectory

from structrack.regions import Region
from structrack.vot.analysis.ground_truth import as_ranges
from structrack.vot.workspace.toolkit import load_workspace

BOX, LENGTH = "100,100,40,40", 8
FULL, FIRST = [BOX] * LENGTH, [BOX]


@pytest.fixture
def make(cli, make_clip, make_workspace, short_stack, tmp_path):
    """A workspace with these rows, in which `true` is right throughout and `off` 10 px aside."""

    def build(stack, **truths):
        box = Region.from_box((100, 100, 40, 40))
        clips = [make_clip(tmp_path / name, count=LENGTH, region=lambda _: box) for name in truths]
        trackers = {"true": "x", "off": "x"}
        root = make_workspace(
            tmp_path / "w", short_stack(tmp_path, stack), *clips, trackers=trackers
        )
        for name, objects in truths.items():
            (root / "sequences" / name / "groundtruth.txt").unlink()
            for label, rows in objects.items() if isinstance(objects, dict) else [("", objects)]:
                (root / f"sequences/{name}/groundtruth{label}.txt").write_text("\n".join(rows))
        workspace = load_workspace(root)
        (experiment,) = workspace.stack
        for tracker, left in (("true", 100), ("off", 110)):
            trajectory = Trajectory(LENGTH)
            for index in range(1, LENGTH):
                trajectory.set(index, Rectangle(left, 100, 40, 40), {"time": 0.1, "confidence": 1})
            trajectory.set(0, Special(1), {"time": 1})
            for name, objects in truths.items():
                results = experiment.results(workspace.registry[tracker], workspace.dataset[name])
                labels = objects if isinstance(objects, dict) else [""]
                runs = ["00000000", "00000007"] if stack == "multistart" else ["001"]
                for label in labels:
                    for run in runs:
                        trajectory.write(results, f"{name}{label}_{run}")
        return root

    return build


@pytest.fixture
def compare(cli):
    """The printed table, and its values by column and tracker."""

    def run(*trackers):
        printed = cli("compare", *trackers, "--workspace", "w").succeeded()
        page = Path(printed.partition("Comparison: ")[2].splitlines()[0])
        content = json.loads(page.with_suffix(".json").read_text())
        ((tables,), (coverage,)) = content["experiments"].values(), content["coverage"].values()
        assert all(note in printed and note in page.read_text() for note in coverage["notes"])
        columns = tables["Scores"].items()
        return printed, {k: {t: cell["value"] for t, cell in c.items()} for k, c in columns}

    return run


@pytest.mark.parametrize("rest", [[], ["0"] * 7, ["1"] * 7, ["nan,nan,nan,nan"] * 7])
def test_without_ground_truth_there_is_only_speed(make, compare, rest):
    make("unsupervised", secret=FIRST + rest)
    printed, scores = compare("true")
    assert scores == {"Frames/s": {"true": pytest.approx(10)}}
    assert "Not scored: secret (no ground truth)" in printed


def test_a_sequence_without_ground_truth_is_left_out_of_the_mean(make, compare, monkeypatch):
    make("unsupervised", secret=FIRST, known=FULL)
    monkeypatch.delattr("os.symlink")  # as for most Windows accounts
    printed, scores = compare()
    assert scores["Average overlap"] == {"true": 1, "off": pytest.approx(0.6)}
    assert "Compared on 1 of 2 sequences.\nNot scored: secret (no ground truth)" in printed


def test_an_object_without_ground_truth_counts_as_no_zero(make, compare):
    make("multiobject", half={"_a": FULL, "_b": FIRST}, known={"_a": FULL, "_b": FULL})
    printed, scores = compare("true")
    assert scores["Accuracy"] == {"true": 7 / 8}  # the first frame counts as 0
    assert "half (no ground truth for the object b)" in printed


@pytest.mark.parametrize("code", "01")
def test_frames_without_ground_truth_are_left_out_and_named(make, compare, code):
    make("unsupervised", gaps=[BOX, code, code, BOX, "nan,nan,nan,nan", BOX])
    printed, scores = compare("true")
    assert scores["Average overlap"] == scores["Precision at 20 px"] == {"true": 1}
    assert "Frames without ground truth: gaps (frames 2-3, 7-8)" in printed


@pytest.mark.parametrize(("stack", "score"), [("longterm", "Recall"), ("multistart", "Accuracy")])
def test_scores_that_would_take_a_gap_for_absence_leave_the_sequence_out(
    make, compare, stack, score
):
    make(stack, gaps=[BOX, "0", *FULL[2:]], known=FULL)
    printed, scores = compare("true")
    assert scores[score] == {"true": pytest.approx(7 / 8)}  # the first frame counts as 0
    assert "gaps (no ground truth in frame 2, which these scores cannot leave out)" in printed


def test_a_tracker_run_on_a_part_is_left_out_unless_named(make, compare, cli):
    root = make("unsupervised", near=FULL, far=["110,100,40,40"] * LENGTH)
    shutil.rmtree(root / "results/off/unsupervised/far")
    printed, scores = compare()
    assert scores["Average overlap"] == {"true": pytest.approx(0.8)}
    assert "off is left out: it lacks up-to-date results for far (not run). Name" in printed
    printed, scores = compare("true", "off")
    assert scores["Average overlap"] == {"true": 1, "off": pytest.approx(0.6)}
    assert "Compared on 1 of 2 sequences.\noff lacks up-to-date results for far" in printed

    shutil.rmtree(root / "results/true/unsupervised/near")
    assert "no sequence in common" in cli("compare", "true", "off", "--workspace", root).failed()


def test_a_stale_result_is_never_scored(make, compare):
    root = make("unsupervised", edited=FULL, kept=FULL)
    compare("true")
    (root / "sequences/edited/groundtruth.txt").write_text("0,0,40,40\n" * LENGTH)
    printed, scores = compare("true")
    assert scores["Average overlap"] == {"true": 1}
    assert "edited (the ground truth changed)" in printed


def test_many_gaps_are_counted():
    assert as_ranges([2, 3, 4, *range(6, 30, 2)]) == "frames 2-4, 6, 8, 10, 12 and 8 more"
