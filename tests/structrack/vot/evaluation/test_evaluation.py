"""`structrack evaluate` and `structrack pack`."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import yaml

import structrack
from structrack.presets import PRESETS
from structrack.vot.evaluation import plan as evaluation
from structrack.vot.evaluation.jobs import run_job

# Never moves. Crashes or waits on a sequence if a file beside trackers.ini tells it to.
SCRIPTED = """
import pathlib, time, structrack
here = pathlib.Path(__file__).parent
class Still:
    def init(self, image, box):
        self.box = box
    def update(self, image):
        if self.box[0] > 50 and (here / "crash").exists():
            raise KeyError("scripted")
        while self.box[0] > 50 and (here / "wait").exists():
            (here / "waiting").touch()
            time.sleep(0.05)
        return self.box
structrack.serve(Still)
"""


def results(root, tracker="fct"):
    folder = root / "results" / tracker
    files = (path for path in folder.rglob("*.*") if not path.name.endswith("_time.value"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def serial(tmp_path_factory, make_clip, make_workspace, short_stack, vot):
    """A workspace that a plain `vot evaluate` has been through."""
    folder = tmp_path_factory.mktemp("serial")
    clips = [make_clip(folder / scene, scene) for scene in ("motion", "scale")]
    root = make_workspace(folder / "w", short_stack(folder, "supervised", "multistart"), *clips)
    vot("evaluate", "--workspace", root, "fct").succeeded()
    assert len(results(root)) == 12
    return root


@pytest.fixture
def root(serial, tmp_path):
    return Path(shutil.copytree(serial, tmp_path / "w", symlinks=True))


@pytest.fixture
def evaluate(command, root):
    return lambda *arguments: command("evaluate", "--workspace", root, *arguments)


@pytest.fixture
def outcomes(root):
    """Evaluates in this process. Returns the reason for each job that was not simply kept."""

    def run(**options):
        jobs = evaluation.plan_evaluation(root, ["fct"], **options).parallel
        done = [outcome for outcome in map(run_job, jobs) if outcome.status != "kept"]
        assert all(outcome.status == "ran" for outcome in done), done
        return {f"{job.experiment}/{job.sequence}": detail for job, _, detail in done}

    return run


@pytest.fixture
def scripted(root):
    (root / "scripted.py").write_text(SCRIPTED)
    with (root / "trackers.ini").open("a") as registry:
        registry.write("\n[still]\nprotocol = traxpython\ncommand = scripted\n")
    return ("still", "--experiment", "baseline")


def test_local_jobs_write_the_files_of_a_serial_run(evaluate, root, serial):
    shutil.rmtree(root / "results")
    assert evaluate("fct", "--jobs", 2).succeeded() == "4 run, 0 up to date, 0 failed\n"
    assert results(root) == results(serial)


def test_a_dask_cluster_writes_the_files_of_a_serial_run(evaluate, root, serial):
    from distributed import LocalCluster

    shutil.rmtree(root / "results" / "fct" / "baseline")
    local = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://"}
    with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **local) as cluster:
        printed = evaluate("fct", "--scheduler", cluster.scheduler_address).succeeded()
        assert cluster.workers[0].state.executed_count == 4
    assert printed == "2 run, 2 up to date, 0 failed\n"
    assert results(root) == results(serial)


@pytest.mark.parametrize("recorded", [False, True])
def test_half_written_results_are_run_again(outcomes, root, serial, recorded):
    if recorded:
        assert outcomes() == {}
    stored = root / "results" / "fct"
    for name in ("baseline/motion/motion_001.bin", "multistart/scale/scale_00000011_time.value"):
        (stored / name).write_bytes((stored / name).read_bytes()[:40])
    (stored / "baseline/scale/scale_001_confidence.value").unlink()
    assert outcomes().keys() == {"baseline/motion", "baseline/scale", "multistart/scale"}
    assert results(root) == results(serial)
    assert outcomes() == {}


def test_changed_options_or_version_renew_results_and_keep_the_old(
    outcomes, root, serial, monkeypatch, cli
):
    one = {"experiments": ["baseline"], "sequences": ["motion"]}
    assert outcomes() == {}
    registry = root / "trackers.ini"
    registry.write_text(registry.read_text().replace("'fct')", "'fct', seed=0)\nlabel = Ours"))
    assert outcomes() == {}
    registry.write_text(registry.read_text().replace("seed=0", "seed=1"))
    assert "seed was 0, is 1" in cli("pack", "fct", "--workspace", root).failed()
    assert outcomes(**one) == {"baseline/motion": "seed was 0, is 1"}
    (old,) = root.glob("replaced/fct/baseline/motion/*/motion_001.bin")
    name = "baseline/motion/motion_001.bin"
    assert old.read_bytes() == results(serial)[name] != results(root)[name]

    monkeypatch.setattr(structrack, "__version__", "99")
    assert outcomes(**one) == {}
    monkeypatch.setitem(PRESETS, "fct", PRESETS["fct"]._replace(revised="99"))
    assert "is 99" in outcomes(**one)["baseline/motion"]
    assert outcomes(**one, force=True) == {"baseline/motion": "--force"}


def test_a_rerun_by_the_stock_toolkit_is_taken_as_it_is(outcomes, root, vot):
    assert outcomes() == {}
    shutil.rmtree(root / "results/fct/baseline")
    vot("evaluate", "--workspace", root, "fct").succeeded()
    assert outcomes() == {}


def test_a_crash_fails_the_command_but_not_the_other_jobs(evaluate, root, scripted):
    (root / "crash").touch()
    ended = evaluate(*scripted)
    assert ended.status == 1
    failure, summary = ended.err.splitlines()
    assert "still/baseline/scale: failed" in failure
    assert "KeyError: 'scripted'" in failure
    assert summary == "structrack: 1 run, 0 up to date, 1 failed"
    (root / "crash").unlink()
    assert "1 run, 1 up to date" in evaluate(*scripted).succeeded()


def test_a_tracker_that_cannot_start_is_heard(evaluate, root, scripted):
    (root / "scripted.py").write_text("raise RuntimeError('no weights')")
    ended = evaluate(*scripted, "--sequence", "motion")
    assert ended.status == 1
    assert "RuntimeError: no weights" in ended.err


STOPS = {
    "kill": lambda process: process.kill(),
    "terminate": lambda process: process.terminate(),
    "Ctrl-C": lambda process: os.killpg(process.pid, signal.SIGINT),
}


@pytest.mark.parametrize("stop", STOPS)
def test_a_stopped_evaluation_leaves_no_process_and_resumes(evaluate, root, scripted, stop):
    (root / "wait").touch()
    arguments = ["evaluate", *scripted, "--jobs", "1", "--workspace", root]
    with subprocess.Popen(
        [sys.executable, "-m", "structrack", *arguments],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (root / "waiting").exists():
            time.sleep(0.05)
        children = psutil.Process(process.pid).children(recursive=True)
        STOPS[stop](process)
        if stop != "kill":
            assert process.stderr.read().split() == ["structrack:", "interrupted"]
    (root / "wait").unlink()
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            for _ in range(1200):
                if child.status() == psutil.STATUS_ZOMBIE:
                    break
                time.sleep(0.05)
            else:
                pytest.fail(f"{child.cmdline()} outlived the evaluation")
    # What the toolkit leaves if the kill comes between two of a run's files.
    (root / "results/still/baseline/scale").mkdir()
    finished = root / "results/still/baseline/motion/motion_001.bin"
    shutil.copy(finished, root / "results/still/baseline/scale/scale_001.bin")
    ended = evaluate(*scripted)
    assert "1 run, 1 up to date" in ended.succeeded()
    assert "a run was interrupted" in ended.err
    assert (root / "results/still/baseline/scale/scale_001_time.value").exists()


def test_realtime_jobs_run_alone(tmp_path, make_clip, make_workspace, short_stack, monkeypatch):
    clips = [make_clip(tmp_path / name, count=2) for name in "abc"]
    root = make_workspace(tmp_path / "r", short_stack(tmp_path, "realtime", "supervised"), *clips)
    running, company = [], {"baseline": [], "realtime": []}

    def watched(job):
        running.append(job)
        time.sleep(0.05)
        company[job.experiment].append(len(running))
        running.remove(job)

    monkeypatch.setattr(evaluation, "run_job", watched)
    with ThreadPoolExecutor(6) as executor:
        list(evaluation.run_plan(evaluation.plan_evaluation(root, ["fct"]), executor))
    assert company["realtime"] == [1, 1, 1]
    assert len(company["baseline"]) == 3


def test_a_sweep_is_one_command(evaluate, root, serial):
    only = ("--experiment", "baseline", "--sequence", "motion")
    assert (
        "2 run" in evaluate("fct", "--sweep", "seed=0,1", "--set", "threads=1", *only).succeeded()
    )
    name = "baseline/motion/motion_001.bin"
    first, second = (results(root, f"fct-threads_1-seed_{seed}")[name] for seed in (0, 1))
    assert results(serial)[name] == first != second


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nobody", "no tracker 'nobody'"),
        ("../fct", "no tracker '../fct'"),
        ("fct --sequence x", "no sequence 'x'"),
        ("fct --experiment x", "no experiment 'x'"),
        ("fct --sweep seed=1,x", "seed='x'"),
        ("still --sweep seed=1,2", "not a structrack tracker"),
        ("fct --jobs 2 --scheduler x", "--jobs is for local cores"),
        ("fct --scheduler tcp://127.0.0.1", "no Dask scheduler"),
        ("sct", "sct reports absence"),
    ],
)
def test_mistakes_are_one_line_and_change_nothing(cli, root, scripted, arguments, cause):
    before = (root / "trackers.ini").read_text().replace("'sct')", "'sct', long_term=True)")
    (root / "trackers.ini").write_text(before)
    assert cause in cli("evaluate", "--workspace", root, *arguments.split()).failed()
    assert (root / "trackers.ini").read_text() == before


def test_pack_gives_a_complete_archive_or_fails(cli, root):
    stored = root / "results" / "fct"
    with zipfile.ZipFile(cli("pack", "fct", "--workspace", root).succeeded().strip()) as archive:
        packed = {name: archive.read(name) for name in archive.namelist()}
    assert yaml.safe_load(packed.pop("manifest.yml"))["identifier"] == "fct"
    assert packed == {str(f.relative_to(stored)): f.read_bytes() for f in stored.rglob("*.*")}
    (stored / "multistart/scale/scale_00000011.bin").unlink()
    assert "multistart results for scale" in cli("pack", "fct", "--workspace", root).failed()
