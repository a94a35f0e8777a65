"""`structrack compare`, on results written by hand so that the right scores are known."""

import json
import re
import shutil
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from vot.region import Rectangle, Special
from vot.tracker.results import Trajectory

from structrack.regions import Region
from structrack.vot.analysis import bootstrap
from structrack.vot.analysis.official_sums import OfficialSums
from structrack.vot.report.compare import compare
from structrack.vot.workspace.toolkit import load_workspace

LENGTHS = {"a": 30, "b": 24, "c": 9}
SHIFTS = {"a": 0, "b": 10, "c": 25}  # of the tracker "off", from a true box 40 px wide
OVERLAPS = {"a": 1, "b": 30 / 50, "c": 15 / 65}


def store(workspace, tracker, shifts):
    for experiment in workspace.stack:
        for sequence in workspace.dataset:
            length, name = len(sequence), sequence.name
            runs = ["001"] if experiment.identifier != "multistart" else [0, length - 1]
            for run in runs:
                trajectory = Trajectory(length)
                for index in range(1, length):
                    box = Rectangle(100 + shifts[name], 100, 40, 40)
                    confidence = 1 - shifts[name] / 30 - index / 1000
                    trajectory.set(index, box, {"time": 0.02, "confidence": confidence})
                codes = {0: 1}
                if experiment.identifier == "baseline" and shifts[name] == 10:
                    codes |= {6: 2, 7: 0, 8: 0, 9: 0, 10: 0, 11: 1}
                for index, code in codes.items():
                    trajectory.set(index, Special(code), {"time": [0, 5, 0.02][code]})
                label = f"{name}_{run}" if run == "001" else f"{name}_{run:08d}"
                trajectory.write(experiment.results(workspace.registry[tracker], sequence), label)


@pytest.fixture(scope="module")
def root(tmp_path_factory, make_clip, make_workspace, short_stack):
    folder = tmp_path_factory.mktemp("compare")
    for name, length in LENGTHS.items():
        make_clip(
            folder / "data" / name,
            count=length,
            region=lambda _: Region.from_box((100, 100, 40, 40)),
        )
    (folder / "data/b/dark.tag").write_text("0\n" * 4 + "1\n" * 20)
    (folder / "attributes.txt").write_text("a\tFM\nb\tFM, <script>\ntypo FM\n")
    stack = short_stack(folder, "supervised", "unsupervised", "multistart", "longterm")
    root = make_workspace(folder / "w", stack, folder / "data", trackers={"off": "x", "true": "x"})
    workspace = load_workspace(root)
    store(workspace, "off", SHIFTS)
    store(workspace, "true", dict.fromkeys(SHIFTS, 0))
    return root


@pytest.fixture(scope="module")
def comparison(root):
    return compare(root, [], root.parent / "attributes.txt")


@pytest.fixture(scope="module")
def tables(comparison):
    return json.loads((comparison.folder / "comparison.json").read_text())["experiments"]


def test_resampled_scores_are_the_toolkits_own(root, tables):
    workspace = load_workspace(root)
    trackers = [workspace.registry[name] for name in ("true", "off")]
    names = {
        "baseline": ["EAO", "Accuracy", "Robustness", "Failures"],
        "unsupervised": ["Average overlap"],
        "multistart": ["EAO", "Accuracy", "Robustness"],
        "longterm": ["Precision", "Recall", "F Score"],
    }
    for experiment in workspace.stack:
        resampling = OfficialSums(experiment, trackers, list(workspace.dataset))
        ours = [
            item.value()
            for a in experiment.analyses
            for item in chain(*resampling.statistics(a)[1:])
        ]
        scores = tables[experiment.identifier]["Scores"]
        official = [scores[name]["off"] for name in names[experiment.identifier]]
        assert ours == pytest.approx([score["value"] for score in official], abs=1e-5)
        assert all(score["low"] <= score["value"] <= score["high"] for score in official)


def test_otb_scores_speed_and_attributes(tables):
    one_pass = tables["unsupervised"]
    thresholds = np.linspace(0, 1, 21)
    areas = {
        name: ((OVERLAPS[name] > thresholds).mean() * (length - 1) + 20 / 21) / length
        for name, length in LENGTHS.items()
    }
    scores = {name: column["off"]["value"] for name, column in one_pass["Scores"].items()}
    assert scores["Success AUC"] == pytest.approx(np.mean(list(areas.values())))
    assert scores["Precision at 20 px"] == pytest.approx((1 + 1 + 1 / 9) / 3)
    for experiment in tables.values():
        assert experiment["Scores"]["Frames/s"]["off"]["value"] == pytest.approx(50)

    by_attribute = one_pass["Success AUC by attribute (number of sequences)"]
    assert by_attribute["FM (2)"]["off"]["value"] == pytest.approx((areas["a"] + areas["b"]) / 2)
    assert by_attribute["dark (1)"]["off"] == {"value": 12 / 21, "low": None, "high": None}
    failures = tables["baseline"]["Failures by attribute (number of sequences)"]
    assert [failures["dark (1)"][name]["value"] for name in ("off", "true")] == [1, 0]
    difference = one_pass["Difference from off, on the same resamples"]["Success AUC"]["true"]
    assert 0 <= difference["low"] < difference["value"] < difference["high"]


def test_the_page_links_what_exists_and_keeps_text_as_text(comparison):
    page = (comparison.folder / "comparison.html").read_text()
    links = re.findall(r'(?:href|src)="(.*?)"', page)
    assert {"report.html", "paper/baseline/eao-curve.svg", "paper/longterm/f-score.svg"} < {*links}
    assert all((comparison.folder / link).stat().st_size > 5_000 for link in links)
    assert "&lt;script&gt; (1)" in page
    assert "<script>" not in page


def test_new_results_give_new_numbers_and_gaps_are_named(cli, vot, root):
    copy = Path(shutil.copytree(root, "w", symlinks=True)).absolute()
    shutil.rmtree(copy / ".structrack")
    vot("analysis", "--workspace", copy, "off", env={"VOT_PERSISTENT_CACHE": "true"}).succeeded()
    store(load_workspace(copy), "off", dict.fromkeys(SHIFTS, 0))
    for experiment in ("multistart", "unsupervised", "longterm"):
        shutil.rmtree(copy / "results/off" / experiment)
    ended = cli("compare", "off", "--workspace", copy)
    assert re.search(r"^baseline +EAO.*\noff +1\.000 ", ended.succeeded())
    assert "multistart: left out, as it has not been run" in ended.err

    printed = cli("compare", "--workspace", copy).succeeded()
    tables = {table.split()[0]: table for table in printed.split("\n\n")}
    assert re.search(r"^off +1\.000 .*\ntrue +1\.000 ", tables["baseline"], re.MULTILINE)
    assert "off is left out: it lacks up-to-date results for a, b, c" in tables["multistart"]
    reports = [Path(path).read_text() for path in re.findall(r"^Report.*?: (.*)", printed, re.M)]
    assert sorted("multistart" in report for report in reports) == [False, True]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("x FM\ny FM\n", "no line"), ("a\nb\n", "no line"), ("a,0,1\nb,1,1\n", "holds flags")],
)
def test_an_attribute_file_that_gives_no_attribute_is_an_error(cli, root, text, cause):
    Path("attributes.txt").write_text(text)
    assert cause in cli("compare", "--workspace", root, "--attributes", "attributes.txt").failed()


def test_each_sequence_has_its_own_share_of_a_score(comparison):
    supervised, one_pass, multistart, _ = (section.by_sequence for section in comparison.sections)
    assert list(supervised) == ["Accuracy", "Robustness", "Failures", "Frames/s"]
    assert supervised["Failures"].by_sequence.tolist() == [[0, 0], [1, 0], [0, 0]]
    overlaps = [[overlap, 1] for overlap in OVERLAPS.values()]
    np.testing.assert_allclose(one_pass["Average overlap"].by_sequence, overlaps)
    assert "EAO" not in multistart


def test_a_line_for_no_sequence_is_named(comparison):
    assert any("typo (no such sequence)" in note for note in comparison.notes)


def test_intervals_have_the_width_that_theory_gives():
    statistic = bootstrap.mean(np.random.default_rng(1).normal(0, 1, 400).tolist())
    _, low, high = bootstrap.estimate(statistic.value(), statistic.resampled())
    assert high - low == pytest.approx(2 * 1.96 * statistic.terms[:, 0].std() / 20, rel=0.07)
