"""The benchmarks' runner gives what a stock `vot evaluate` gives."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from vot.region import Special, calculate_overlap
from vot.region.io import read_trajectory

from structrack.regions import Region
from structrack_core.imaging.masks import fill_box

REGIONS = {
    "polygon": lambda box: Region.from_points(box.corners()),
    "mask": lambda box: Region.from_mask(fill_box(box, (320, 240))),
    # Every tracker fails here, once the truth has jumped.
    "box": lambda box: Region.from_box(box.moved(0, 0 if box.cx < 70 else -100).bounds()),
}


@pytest.fixture
def runner(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("runner")


def test_results_equal_the_toolkits_and_last_until_the_source_changes(
    runner, tmp_path, make_clip, make_workspace, short_stack, vot
):
    for name, region in REGIONS.items():
        make_clip(tmp_path / "clips" / name, region=region)
    workspace = make_workspace(
        tmp_path / "set", short_stack(tmp_path, "supervised"), tmp_path / "clips"
    )
    vot("evaluate", "--workspace", workspace, "fusion").succeeded()
    (experiment,) = (workspace / "results/fusion").iterdir()
    run = runner.Run("fusion", runner.Protocol("set", experiment.name, restarts=True))
    runner.complete(tmp_path, [run], jobs=1)

    codes = set()
    for name in REGIONS:
        files = (
            next(f.glob(f"{name}_001.*")) for f in (experiment / name, run.folder(tmp_path, name))
        )
        for stock, ours in zip(*map(read_trajectory, map(str, files)), strict=True):
            assert type(stock) is type(ours)
            if isinstance(stock, Special):
                codes.add(stock.code)
                assert stock.code == ours.code
            else:
                assert calculate_overlap(stock, ours) > 0.99
    assert codes == {runner.UNKNOWN, runner.INITIALISED, runner.FAILED}

    def written():
        return [(run.folder(tmp_path, name) / "source").stat().st_mtime_ns for name in REGIONS]

    before = written()
    (run.folder(tmp_path, "mask") / "source").write_text("other code")
    assert not run.is_done(tmp_path, "mask")
    runner.complete(tmp_path, [run], jobs=1)
    assert run.is_done(tmp_path, "mask")
    assert np.equal(before, written()).tolist() == [True, False, True]


def test_only_a_change_of_code_changes_the_key(runner, tmp_path):
    def key(text):
        (tmp_path / "a.py").write_text(text)
        return runner._digest([tmp_path / "a.py"])

    assert key("RATE = 1") == key("RATE = (1)  # why") != key("RATE = 2")
