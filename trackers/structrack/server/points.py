"""Tracks of points, over the folder protocol of toolkit 0.9.0, since TraX carries no points.

The current folder has a list of frames, and for each point a query with the index of its first
frame and its place there. A tracker follows a square round each point.
"""

from pathlib import Path

from structrack.media.images import read_image
from structrack.regions import Region
from structrack.server.objects import Objects

SIDE = 0.1  # of a square, as a share of the frame's shorter side


def answer_queries(channel: str, objects: Objects) -> None:
    frames = Path(f"frames_{channel}.txt").read_text(encoding="utf-8").splitlines()
    waiting = {
        file.stem.removeprefix("query_"): _query(file) for file in Path().glob("query_*.txt")
    }
    rows: dict[str, list[tuple[str, str]]] = {}  # place and confidence, in the order of the replies
    for index, frame in enumerate(frames):
        image = read_image(frame)
        for track, (region, confidence) in zip(rows.values(), objects.follow(image), strict=True):
            place = "{:.3f},{:.3f}".format(*region.rotated[:2]) if region else track[-1][0]
            track.append((place, f"{confidence:.4g}"))
        side = SIDE * min(image.shape[:2])
        for name in sorted(name for name, (start, *_) in waiting.items() if start == index):
            _, x, y = waiting.pop(name)
            objects.add(image, Region.from_box((x - side / 2, y - side / 2, side, side)))
            rows[name] = [("0", "0")] * index + [(f"{x},{y}", "1")]
    for name, track in rows.items():
        for end, column in zip(("", "_confidence"), zip(*track, strict=True), strict=True):
            Path(f"output_{name}{end}.txt").write_text("\n".join(column) + "\n")


def _query(file: Path) -> tuple[int, float, float]:
    start, place, *_ = file.read_text(encoding="utf-8").splitlines()
    if place.count(",") != 1:
        raise ValueError(f"{file} holds no point; for regions, serve the tracker over TraX")
    x, y = map(float, place.split(","))
    return int(start), x, y
