"""How far each paper's tracker wanders on a target that stands still."""

import numpy as np
from report import Bench, write_table
from skimage import data

import structrack

BOXES = [(130, 90, 50, 44), (64.68, 41.68, 32.64, 32.64)]
FRAMES, NOISE = 200, 2  # grey levels


def drift(_: Bench) -> None:
    picture, rng = data.astronaut()[:240, 60:380, ::-1], np.random.default_rng(0)
    noisy = (picture + rng.normal(0, NOISE, (FRAMES, *picture.shape))).round().clip(0, 255)

    def farthest(name: str, frames) -> str:
        tracker, gaps = structrack.create(name), []
        for box in BOXES:
            tracker.init(frames[0], box)
            gaps += [np.abs(np.subtract(tracker.update(frame).box, box)).max() for frame in frames]
        return f"{max(gaps):.1f}"

    names = [name for name in structrack.names() if not name.startswith("fusion")]
    clips = {"Identical frames": [picture] * FRAMES, "With noise": noisy.astype(np.uint8)}
    rows = [[title, *(farthest(name, each) for name in names)] for title, each in clips.items()]
    write_table("drift", ["Most px", *(f"`{name}`" for name in names)], rows)
