"""Fixtures for running structrack as its users do: as a command, over TraX, under the toolkit."""

import functools
import os
import signal
import subprocess
import sys
from typing import NamedTuple

import pytest

from structrack.regions import Region

# The toolkit asks a web server for updates before each command; this stops it without any look-up.
OFFLINE = {"REQUESTS_CA_BUNDLE": "/nonexistent", "VOT_PERSISTENT_CACHE": "false"}

# A shell ignores Ctrl-C in its background jobs, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Ended(NamedTuple):
    status: int
    out: str
    err: str

    def succeeded(self):
        assert self.status == 0, self.out + self.err
        return self.out

    def failed(self):
        """The one line that a failed command may print."""
        assert self.status != 0, self.out
        assert len(self.err.splitlines()) == 1, self.err
        return self.err


@pytest.fixture(scope="session")
def python():
    """Runs a fresh interpreter with these arguments."""

    def run(*arguments, env=None, **options):
        process = subprocess.run(
            [sys.executable, *map(str, arguments)],
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=600,
            **options,
        )
        return Ended(process.returncode, process.stdout, process.stderr)

    return run


@pytest.fixture(scope="session")
def command(python):
    """Runs `structrack ...` in a process of its own."""
    return functools.partial(python, "-m", "structrack")


@pytest.fixture(scope="session")
def vot(python):
    """Runs the stock toolkit's `vot ...`."""
    return lambda *arguments, env=None: python("-m", "vot", *arguments, env=OFFLINE | (env or {}))


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs `structrack ...` in this process, which is much quicker, from the test's own folder."""
    from structrack.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["structrack", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        captured = capsys.readouterr()
        lines = [line for line in captured.err.splitlines(True) if "compiling" not in line]
        return Ended(stop.value.code or 0, captured.out, "".join(lines))

    monkeypatch.chdir(tmp_path)
    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture(scope="session")
def demo_frames():
    """The first frames of a demo scene, and the target's true rotated box in each."""
    from structrack.demo.scenes import SCENES, render

    @functools.cache
    def frames(scene="motion", count=12):
        images, boxes = zip(*render(SCENES[scene], count), strict=True)
        return images, boxes

    return frames


@pytest.fixture(scope="session")
def make_clip(demo_frames):
    """Writes a demo scene into a folder, as numbered JPEG files with a groundtruth.txt."""
    from structrack.media.formats.vot import format_annotation
    from structrack.media.images import write_image

    def write(
        folder,
        scene="motion",
        count=12,
        region=lambda box: Region.from_box(box.bounds()),
        frames=".",
    ):
        images, boxes = demo_frames(scene, count)
        (folder / frames).mkdir(parents=True, exist_ok=True)
        for number, image in enumerate(images, start=1):
            write_image(folder / frames / f"{number:08d}.jpg", image)
        rows = [format_annotation(region(box)) + "\n" for box in boxes]
        (folder / "groundtruth.txt").write_text("".join(rows))
        return folder

    return write


@pytest.fixture(scope="session")
def short_stack():
    """Writes a local stack, with its EAO interval cut to fit a dozen frames, beside a workspace."""
    import re

    from structrack.vot.workspace.stacks import LOCAL_STACKS

    def write(folder, *names):
        texts = [LOCAL_STACKS[name].read_text().partition("experiments:\n")[2] for name in names]
        text = re.sub(r"high: \d+", "high: 11", re.sub(r"low: \d+", "low: 3", "".join(texts)))
        (folder / "short.yaml").write_text(f"title: Test\nexperiments:\n{text}")
        return folder / "short.yaml"

    return write


@pytest.fixture(scope="session")
def make_workspace():
    """`structrack workspace`, in this process."""
    from structrack.vot.datasets.layouts import gather_sequences
    from structrack.vot.workspace.preparation import prepare_workspace

    def make(root, stack, *sources, trackers=None):
        """`trackers` maps further identifiers to their Python commands."""
        prepare_workspace(root, str(stack), gather_sequences(list(sources), []), download=False)
        with (root / "trackers.ini").open("a") as registry:
            for name, code in (trackers or {}).items():
                registry.write(f"\n[{name}]\nprotocol = traxpython\ncommand = {code}\n")
        return root

    return make
