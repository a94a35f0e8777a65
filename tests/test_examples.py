import json
import shutil
from pathlib import Path

from structrack.regions import Region

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "pixel_bayes.py"


def test_the_manual_shows_the_example_as_it_is():
    assert EXAMPLE.read_text() in (ROOT / "docs" / "own-tracker.md").read_text()


def test_the_example_tracks_under_the_toolkit(tmp_path, make_clip, make_workspace, vot):
    clip = make_clip(
        tmp_path / "clip", "scale", region=lambda box: Region.from_points(box.corners())
    )
    root = make_workspace(tmp_path / "w", "unsupervised", clip, trackers={"own": "pixel_bayes"})
    shutil.copy(EXAMPLE, root)
    vot("evaluate", "--workspace", root, "own").succeeded()
    vot("analysis", "--workspace", root, "--name", "scores", "own").succeeded()
    results = json.loads((root / "analysis" / "scores.json").read_text())["results"]
    assert results["unsupervised"]["results"][0][0][0] > 0.75
