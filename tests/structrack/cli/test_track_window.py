"""The window for drawing boxes, on a virtual display that has no window manager."""

import ctypes
import ctypes.util
import os
import shutil
import signal
import subprocess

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

    def find_window(self):
        self.window = self.do("search --sync --onlyvisible --name Drag").split()[0]
        self.do(f"sleep 1 windowfocus {self.window}")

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
def drawing(clip, started):
    """The desktop, and the command that has opened its window there."""
    with subprocess.Popen(["Xvfb", "-displayfd", "1"], stdout=subprocess.PIPE, text=True) as screen:
        desktop = Desktop(":" + screen.stdout.readline().strip())
        with started(clip, env=desktop.environment) as process:
            try:
                desktop.find_window()
                yield desktop, process
            finally:
                process.kill()
                screen.terminate()


def test_boxes_are_drawn_in_any_direction_and_undone(drawing, boxes):
    desktop, process = drawing
    for start, end, key in (
        ("100 100", "160 150", "Return"),
        ("10 10", "50 50", "c"),
        ("240 80", "200 50", "Return"),
    ):
        desktop.drag(start, end)
        desktop.do(f"key {key} sleep 0.2")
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
