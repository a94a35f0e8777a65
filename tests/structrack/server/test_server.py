"""The server against the real TraX client, wired as the toolkit wires it."""

import os
import pty
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import trax
from trax.client import Client

import structrack
from structrack.regions import Region
from structrack.server.binding import from_trax, to_trax
from structrack.server.streams import protected_streams
from structrack_core.imaging.masks import MaskPatch, fill_box

ABSENT = (0, 0, 0, 0)
SIZE = (320, 240)


def as_region(shape):
    """From a box's tuple, a polygon's array or a mask's patch."""
    if isinstance(shape, MaskPatch):
        return Region.from_mask(shape)
    return Region.from_box(shape) if isinstance(shape, tuple) else Region.from_points(shape)


def as_shape(region):
    return region.mask or region.plain(SIZE)


class Session:
    def __init__(self, arguments, env):
        self.process = subprocess.Popen(
            [sys.executable, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | env,
        )
        self.log = []
        pipes = self.process.stdin.fileno(), self.process.stdout.fileno()
        self.client = Client(stream=pipes, log=self.log.append)

    def start(self, frame, *shapes):
        objects = [(to_trax(as_region(shape)), {}) for shape in shapes]
        return self._replies(self.client.initialize(self._image(frame), objects, {}))

    def frame(self, frame, *new):
        objects = [(to_trax(as_region(shape)), {}) for shape in new]
        return self._replies(self.client.frame(self._image(frame), {}, objects))

    def run(self, frames, shape):
        self.start(frames[0], shape)
        return [self.frame(frame)[0] for frame in frames[1:]]

    def _image(self, frame):
        return {self.client.channels[0]: trax.FileImage.create(str(frame))}

    def _replies(self, answer):
        return [
            (as_shape(from_trax(region)), float(notes["confidence"])) for region, notes in answer[0]
        ]

    def output(self):
        """What the tracker printed."""
        return Path(re.search(r"goes to '(.*)'", "".join(self.log))[1]).read_text()


@contextmanager
def connect(*arguments, env=None):
    session = Session(arguments, env or {})
    with session.process:
        try:
            yield session
        finally:
            session.client.quit()


def serving(name, *arguments):
    return connect("-m", "structrack", "serve", name, *arguments)


@pytest.fixture
def own(tmp_path):
    """Serves a tracker whose `update` has this body; `self.region` is what `init` received."""

    def start(body, arguments="Own()", members=""):
        code = (
            f"import numpy as np, os, structrack, sys\nfrom types import SimpleNamespace\n"
            f"from structrack_core.geometry import RotatedBox\n"
            f"class Own:\n {members}\n def init(self, image, region): self.region = region\n"
            f" def update(self, image): {body}\nstructrack.serve({arguments})"
        )
        return connect("-c", code, env={"TMPDIR": str(tmp_path)})

    return start


@pytest.fixture(scope="module")
def frames(tmp_path_factory, make_clip):
    return sorted(make_clip(tmp_path_factory.mktemp("two words"), count=6).glob("*.jpg"))


@pytest.fixture(scope="module")
def first(demo_frames):
    return demo_frames("motion", 6)[1][0]


@pytest.fixture(scope="module")
def fct():
    with serving("fct") as session:
        yield session


def in_python(name, frames, region, **options):
    tracker = structrack.create(name, **options)
    tracker.init(cv2.imread(str(frames[0]), cv2.IMREAD_UNCHANGED), region)
    return [tracker.update(cv2.imread(str(frame), cv2.IMREAD_UNCHANGED)) for frame in frames[1:]]


@pytest.mark.parametrize("name", structrack.names())
def test_trax_and_python_give_the_same_trajectory(name, frames, first):
    polygon = first.turned(0.2).corners().round(2)
    expected = in_python(name, frames, polygon, seed=1)
    with serving(name, "--set", "seed=1") as session:
        assert session.start(frames[0], (500, 500, 10, 10)) == [(ABSENT, 0)]
        replies = session.run(frames, polygon)
    for (shape, confidence), result in zip(replies, expected, strict=True):
        np.testing.assert_allclose(shape, result.polygon, atol=1e-3)
        assert confidence == pytest.approx(result.confidence, abs=1e-3)


def test_a_rectangle_start_is_answered_with_rectangles_after_any_earlier_run(fct, frames, first):
    fct.run(frames[::-1], (100, 100, 80, 30))
    replies = fct.run(frames, first.bounds())
    expected = [result.box for result in in_python("fct", frames, first.bounds())]
    np.testing.assert_allclose([shape for shape, _ in replies], expected, atol=1e-3)


def test_a_mask_start_is_answered_with_masks(fct, frames, first):
    patch = fill_box(first, SIZE)
    replies = fct.run(frames, patch)
    expected = in_python("fct", frames, patch.on_frame(SIZE))
    for (shape, _), result in zip(replies, expected, strict=True):
        assert np.array_equal(shape.on_frame(SIZE), result.mask)


def test_a_rotating_tracker_answers_a_rectangle_with_a_polygon_that_scores_the_same(own, frames):
    from vot.region import Polygon, Rectangle, calculate_overlap

    body = "return structrack.Result(RotatedBox.from_box(self.region), (320, 240))"
    with own(body, members="rotates = True") as session:
        ((shape, _),) = session.run(frames[:2], (40, 90, 30, 20))
    assert calculate_overlap(Polygon(shape.tolist()), Rectangle(40, 90, 30, 20)) == 1


@pytest.mark.parametrize(
    "shape",
    [
        (400, 10, 20, 20),
        (10, 10, 0, 20),
        (10, 10, -5, 20),
        (np.nan, 10, 20, 20),
        (10, 10, np.inf, 20),
        MaskPatch(np.zeros((5, 5), np.uint8), 3, 3),
        MaskPatch(np.ones((5, 5), np.uint8), 900, 3),
        np.array([[1.0, 1], [2, 2], [3, 3], [4, 4]]),
    ],
    ids=str,
)
def test_an_unusable_region_is_absent_until_the_next_start(fct, frames, first, shape):
    assert fct.run(frames[:3], shape) == [(ABSENT, 0)] * 2
    assert fct.run(frames[:2], first.bounds())[0][0] != ABSENT


@pytest.mark.parametrize(
    "box",
    [
        (5, 5, 300, 4),
        (5, 5, 4, 230),
        (50, 50, 1, 1),
        (50, 50, 2, 2),
        (0, 0, 320, 240),
        (-50, -50, 500, 400),
        (-122.5, 97.5, 123, 112),
    ],
    ids=str,
)
def test_awkward_boxes_are_tracked(fct, frames, box):
    boxes = np.array([shape for shape, _ in fct.run(frames, box)])
    assert (np.abs(boxes) < 1000).all()
    assert (boxes[:, 2:] > 0).all()


def test_a_still_fractional_box_stays(fct, frames):
    box = (64.68, 41.68, 32.64, 32.64)
    np.testing.assert_allclose(fct.run([frames[0]] * 10, box)[-1][0], box, atol=1)


def test_the_order_and_number_of_a_polygons_points_do_not_matter(fct, frames, first):
    corners = first.turned(0.3).corners()
    more = np.insert(corners, 1, corners[:2].mean(axis=0), axis=0)
    plain = fct.run(frames[:3], corners)[-1][0]
    for polygon in (corners[::-1], np.roll(corners, 1, axis=0), more):
        np.testing.assert_allclose(fct.run(frames[:3], polygon)[-1][0], plain, atol=0.05)


def test_objects_followed_together_or_added_later_get_their_own_results(fct, frames, first):
    other = (200, 40, 40, 50)
    alone = [fct.run(frames[:3], first.bounds())[-1], fct.run(frames[1:3], other)[-1]]
    fct.start(frames[0], first.bounds(), (-99, -99, 5, 5))
    fct.frame(frames[1], other)
    assert fct.frame(frames[2]) == [alone[0], (ABSENT, 0), alone[1]]


LOST = "return SimpleNamespace(box=(1, 2, 3, 4), confidence=0.25, visible=False)"
START = (10, 20, 30, 40)


@pytest.mark.parametrize(
    ("body", "arguments", "reply"),
    [
        ("return -1.5e-05, 2, 3, 4", "Own()", ((np.float32(-1.5e-05), 2, 3, 4), 1)),
        (LOST, "Own()", ((1, 2, 3, 4), 0.25)),
        (LOST, "Own, long_term=True", (ABSENT, 0.25)),
        ("return True, [5, 6, 7, 8]", "Own(), channel='ir'", ((5, 6, 7, 8), 1)),
        ("return False, (0, 0, 0, 0)", "lambda: Own()", (START, 0)),
        ("return np.full(4, np.nan)", "Own()", (START, 0)),
    ],
)
def test_a_lost_target_is_absent_only_in_long_term_use(own, frames, body, arguments, reply):
    with own(body, arguments) as session:
        assert session.run(frames[:2], START) == [reply]


def test_an_own_tracker_gets_a_box_unless_it_asks_for_more(own, frames):
    polygon = np.array([[10.0, 20], [40, 20], [40, 60], [10, 60]])
    with own("return self.region") as session:
        assert session.run(frames[:2], polygon) == [(START, 1)]
    with own("return self.region", members="takes_any_region = True") as session:
        assert np.array_equal(session.run(frames[:2], polygon)[0][0], polygon)
        patch = MaskPatch(np.eye(9, dtype=np.uint8), 5, 7)
        ((shape, _),) = session.run(frames[:2], patch)
        assert np.array_equal(shape.on_frame(SIZE), patch.on_frame(SIZE))


def test_printing_does_not_break_the_protocol(own, frames):
    body = "os.write(1, 'é'.encode()); os.write(2, b'@@TRAX:quit'); return self.region"
    with own(body) as session:
        assert session.run(frames[:3], START) == [(START, 1)] * 2
    assert session.output() == "é@@TRAX:quit" * 2


def test_a_crash_is_reported_and_its_traceback_kept(own, frames):
    crash = pytest.raises(trax.TraxException, match=r"KeyError: .*caf.*traceback in")
    with own("raise KeyError('café')") as session, crash:
        session.run(frames[:2], START)
    assert "in update" in session.output()
    assert session.process.returncode != 0


def test_a_bad_frame_is_named(own, frames, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(frames[1].read_bytes()[:3000])
    named = pytest.raises(trax.TraxException, match=r"cut\.jpg: the file is truncated")
    with own("return self.region") as session, named:
        session.run([frames[0], tmp_path / "cut.jpg"], START)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("raise ModuleNotFoundError(name='trax')", "not installed: pip install vot-trax"),
        ("layers = None", "pip uninstall -y trax"),
    ],
)
def test_only_serving_needs_vot_trax(command, tmp_path, frames, content, advice):
    (tmp_path / "trax.py").write_text(content)
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    assert advice in command("serve", "fct", env=env).failed()
    tracked = command("track", frames[0].parent, "--tracker", "fct", "--box", "9,9,30,30", env=env)
    assert len(tracked.succeeded().splitlines()) == 7


def test_on_windows_trax_gets_a_handle_in_hexadecimal(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "msvcrt", SimpleNamespace(get_osfhandle=lambda _: 0x2AC))
        patch.setattr(sys, "platform", "win32")
        with protected_streams():
            given = os.environ["TRAX_OUT"]
    assert given == "2ac"


def test_serving_leaves_the_process_as_it_was(python):
    code = """
import faulthandler, gc, os, sys, structrack.server
looked_up = []
def state():
    files = len(os.listdir("/dev/fd"))
    return dict(os.environ), gc.get_freeze_count(), faulthandler.is_enabled(), files
sys.addaudithook(lambda event, details: event == "ctypes.dlsym" and looked_up.append(details[1]))
before = state()
structrack.serve("fct")
print(state() == before, "mallopt" in looked_up)
"""
    ended = python("-c", code, input="@@TRAX:quit\n")
    assert ended.succeeded().splitlines()[-1] == "True False"


@pytest.fixture(scope="module")
def thermal(tmp_path_factory, frames):
    """The frames in 14 bits, with a level that drifts."""
    folder = tmp_path_factory.mktemp("thermal")
    for index, frame in enumerate(frames):
        grey = cv2.imread(str(frame), cv2.IMREAD_GRAYSCALE).astype(np.uint16)
        cv2.imwrite(str(folder / f"{index}.png"), grey + 7700 + 30 * index)
    return sorted(folder.iterdir())


def test_deep_frames_give_the_trajectory_that_python_gives(fct, thermal, first):
    replies = fct.run(thermal, first.bounds())
    expected = [result.box for result in in_python("fct", thermal, first.bounds())]
    np.testing.assert_allclose([shape for shape, _ in replies], expected, atol=1e-3)
    assert expected[-1][0] > first.bounds()[0] + 5


def test_an_own_tracker_gets_stretched_bgr_unless_it_asks_for_raw_frames(own, thermal):
    body = "return image.ndim, image.itemsize, image.max(), np.ptp(image)"
    with own(body) as session:
        (((dimensions, size, _, spread), _),) = session.run(thermal[:2], START)
        assert (dimensions, size) == (3, 1) and spread > 245
    raw = cv2.imread(str(thermal[1]), cv2.IMREAD_UNCHANGED)
    with own(body, members="takes_raw_frames = True") as session:
        assert session.run(thermal[:2], START) == [((2, 2, raw.max(), np.ptp(raw)), 1)]


OPENCV = """
import cv2, structrack
class Wrapper:
    def __init__(self): self.inner = cv2.TrackerMIL_create()
    def init(self, image, box): return self.inner.init(image, box)
    def update(self, image): return self.inner.update(image)
class Legacy:
    patch = None
    def init(self, image, box):
        x, y, w, h = box
        if self.patch is not None: return False
        self.patch = image[y : y + h, x : x + w]
        return True
    def update(self, image):
        corner = cv2.minMaxLoc(cv2.matchTemplate(image, self.patch, cv2.TM_SQDIFF))[2]
        return True, (*corner, *self.patch.shape[1::-1])
structrack.serve({})
"""


@pytest.mark.parametrize(
    "tracker",
    ["cv2.TrackerMIL_create", "cv2.TrackerMIL_create()", "cv2.TrackerMIL", "Wrapper", "Legacy"],
)
def test_a_tracker_with_opencvs_interface_is_served_as_it_is(
    tracker, frames, demo_frames, tmp_path
):
    truth = [box.bounds() for box in demo_frames("motion", 6)[1]]
    awkward = [(-22.5, 97.5, 60, 50), (300, 220, 60, 50), (50, 50, 1, 1), (-50, -50, 500, 400)]
    with connect("-c", OPENCV.format(tracker), env={"TMPDIR": str(tmp_path)}) as session:
        for box in awkward:
            (((_, _, width, height), confidence),) = session.run([frames[0]] * 2, box)
            assert 5 <= width <= 320 and 5 <= height <= 240 and confidence == 1
        replies = session.run(frames, tuple(np.add(truth[0], 0.3)))
    np.testing.assert_allclose([shape for shape, _ in replies], truth[1:], atol=8)


def test_a_type_error_in_an_own_init_is_still_reported(own, frames):
    reported = pytest.raises(trax.TraxException, match="TypeError: object of type 'int'")
    with own("pass", "type('Bad', (Own,), {'init': lambda *_: len(1)})") as session, reported:
        session.start(frames[0], START)


def test_in_a_terminal_it_says_what_it_waits_for(command):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"@@TRAX:quit\n")
    ended = command("serve", "fct", stdin=terminal)
    os.close(keyboard), os.close(terminal)
    assert "waiting for TraX requests" in ended.err
    assert ended.succeeded().startswith("@@TRAX:hello")
