"""The windows for drawing and correcting boxes, on a virtual display that has no window manager."""

import ctypes
import ctypes.util
import os
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs X tools"
)


class Desktop:
    def __init__(self, display):
        self.environment = os.environ | {"DISPLAY": display}

    def do(self, script):
        command = ["xdotool", *script.split()]
        return subprocess.check_output(command, env=self.environment, timeout=120).decode()

    def find_window(self, title):
        self.window = self.do(f"search --sync --onlyvisible --name {title}").split()[0]
        self.do(f"sleep 1 windowfocus {self.window}")

    def press(self, keys):
        for key in keys.split():
            self.do(f"key {key} sleep 0.3")

    def drag(self, start, end):
        move = f"mousemove --window {self.window}"
        self.do(f"{move} {start} mousedown 1 sleep 0.2 {move} {end} sleep 0.2 mouseup 1 sleep 0.2")

    def click_close(self):
        """Sends what a window manager sends for the close button: WM_DELETE_WINDOW."""
        x11 = ctypes.CDLL(ctypes.util.find_library("X11"))
        x11.XOpenDisplay.restype = ctypes.c_void_p
        display = ctypes.c_void_p(x11.XOpenDisplay(self.environment["DISPLAY"].encode()))
        kind, word = (
            x11.XInternAtom(display, n, 0) for n in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW")
        )
        client_message, window = 33, int(self.window)
        event = (ctypes.c_long * 24)(client_message, 0, 0, 0, window, kind, 32, word)
        x11.XSendEvent(display, ctypes.c_ulong(window), 0, ctypes.c_long(0), event)
        x11.XCloseDisplay(display)


@pytest.fixture
def window(started, tmp_path):
    """Starts the command; gives the desktop, and the process that has opened its window there."""
    with ExitStack() as stack:
        server = subprocess.Popen(["Xvfb", "-displayfd", "1"], stdout=subprocess.PIPE, text=True)
        stack.enter_context(server)
        stack.callback(server.terminate)
        desktop = Desktop(":" + server.stdout.readline().strip())

        def start(*arguments, **options):
            process = started(*arguments, env=desktop.environment, cwd=tmp_path, **options)
            stack.enter_context(process)
            stack.callback(process.kill)
            desktop.find_window("correct" if "--show" in arguments else "Drag")
            return desktop, process

        yield start


@pytest.fixture
def drawing(window, clip):
    return window(clip)


def test_boxes_are_drawn_in_any_direction_and_undone(drawing, boxes):
    desktop, process = drawing
    for start, end, key in (
        ("100 100", "160 150", "Return"),
        ("10 10", "50 50", "c"),
        ("240 80", "200 50", "Return"),
    ):
        desktop.drag(start, end)
        desktop.do(f"key {key} sleep 1")  # or a busy machine takes the next drag before the key
    desktop.do("key Return")
    printed = process.communicate(timeout=300)[0]
    assert len(printed.splitlines()) == 1 + 2 * 12
    np.testing.assert_allclose(boxes(printed, "1")[0], (100, 100, 60, 50), atol=2)
    np.testing.assert_allclose(boxes(printed, "2")[0], (200, 50, 40, 30), atol=2)


@pytest.mark.parametrize(
    ("action", "status", "message"),
    [
        (lambda desktop, _: desktop.click_close(), 1, "the window was closed"),
        (lambda desktop, _: desktop.do("key Escape"), 1, "no box was drawn"),
        (lambda _, process: process.send_signal(signal.SIGINT), 130, "interrupted"),
    ],
    ids=["close", "escape", "ctrl-c"],
)
def test_leaving_the_window_ends_the_command(drawing, action, status, message):
    action(*drawing)
    printed, errors = drawing[1].communicate(timeout=60)
    assert (drawing[1].returncode, printed) == (status, "")
    assert errors.splitlines()[-1].startswith(f"structrack: {message}")
    assert "Traceback" not in errors


def saved(text):
    return [line.rstrip(",") for line in text.splitlines()[1:]]


def test_corrections_are_saved_and_repeat_the_run(window, cli, clip, rows):
    desktop, process = window(clip, "--box", "34,90,52,60", "--show", "--save-keys", "keys.csv")
    desktop.press("Up Up Left Left")  # to the end, wherever it was playing, and back to frame 10
    desktop.drag("60 100", "110 160")
    desktop.press("Down Right period Right n")
    desktop.drag("240 90", "200 40")
    desktop.press("Right Right Right")
    desktop.press("e Right t")  # ends the new target in frame 7
    desktop.drag("50 95", "100 150")
    desktop.press("space")
    desktop.do("sleep 2")
    desktop.press("e q")
    printed, errors = process.communicate(timeout=300)
    assert (process.returncode, "the keys are in keys.csv" in errors) == (0, True)
    assert saved(Path("keys.csv").read_text()) == [
        "1,1,34,90,52,60",
        "8,1,50,95,50,55",
        "10,1,60,100,50,60",
        "12,1,absent",
        "4,2,200,40,40,50",
        "7,2,absent",
    ]
    assert printed == cli("track", clip, "--keys", "keys.csv", "--tracker", "fct").succeeded()
    shown = [row["frame"] for row in rows(printed) if (row["target"], row["w"]) == ("2", "40.00")]
    assert shown == ["4", "5", "6"]


def test_a_click_chooses_and_closing_the_window_finishes(window, clip, tmp_path, rows):
    taken = tmp_path / f"{clip.name}-keys.csv"
    taken.write_text("precious")
    desktop, process = window(clip, "--show")
    desktop.drag("34 90", "86 150")
    desktop.press("n")
    desktop.drag("200 40", "240 90")
    desktop.press("Right")
    desktop.drag("60 120", "60 120")
    desktop.press("e")
    desktop.click_close()
    assert len(rows(process.communicate(timeout=300)[0])) == 2 * 12
    keys = saved(taken.with_stem(f"{taken.stem}-2").read_text())
    assert keys == ["1,1,34,90,52,60", "2,1,absent", "1,2,200,40,40,50"]
    assert taken.read_text() == "precious"


def test_a_live_source_is_corrected_as_it_goes(window, demo_frames, write_video, tmp_path, rows):
    with write_video(tmp_path / "a.mkv", demo_frames()[0]).open("rb") as video:
        desktop, process = window("-", "--show", stdin=video)
    desktop.drag("34 90", "86 150")
    desktop.press("Right Right")
    assert [process.stdout.readline()[:3] for _ in range(3)][1:] == ["1,1", "2,1"]
    desktop.press("n")
    desktop.drag("200 40", "240 90")
    desktop.press("Right Left Left q")
    assert [line[:3] for line in process.stdout] == ["3,1", "3,2", "4,1", "4,2"]
    assert saved((tmp_path / "live-keys.csv").read_text())[1] == "3,2,200,40,40,50"
