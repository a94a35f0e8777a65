"""For the tests of `structrack track`."""

import csv
import io
import subprocess
import sys

import cv2
import numpy as np
import pytest

import structrack
from structrack.media.folders import list_images

FAST = ("--tracker", "fct")


@pytest.fixture
def clip(tmp_path, make_clip):
    return make_clip(tmp_path / "é 100%d clip")


@pytest.fixture
def track(cli, clip):
    return lambda *arguments: cli("track", clip, *FAST, *arguments)


@pytest.fixture(scope="session")
def in_python():
    def run(images, region, name="fct", **options):
        tracker = structrack.create(name, **options)
        return [tracker.init(images[0], region), *map(tracker.update, images[1:])]

    return run


@pytest.fixture(scope="session")
def images_of():
    return lambda clip: [cv2.imdecode(np.fromfile(path, np.uint8), 1) for path in list_images(clip)]


@pytest.fixture(scope="session")
def rows():
    return lambda text: list(csv.DictReader(io.StringIO(text)))


@pytest.fixture(scope="session")
def boxes(rows):
    def of(text, target="1"):
        return np.array(
            [[float(r[k]) for k in "xywh"] for r in rows(text) if r["target"] == target]
        )

    return of


@pytest.fixture(scope="session")
def started():
    """Starts the command in a process of its own, without waiting for it."""

    def start(*arguments, **options):
        command = [sys.executable, "-m", "structrack", "track", *map(str, arguments), *FAST]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, **options)

    return start
