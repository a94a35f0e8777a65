"""Label Studio's JSON and JSON-MIN exports of video rectangles: key frames, in percentages."""

import json
import math
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from structrack.media.fields import validated
from structrack.media.names import Identity, joined_names
from structrack.media.tracks import (
    MAX_FRAME,
    Annotation,
    Annotations,
    Clip,
    FilledIn,
    Track,
    box_or_absent,
    polygon_or_absent,
)
from structrack.regions import Region
from structrack_core.arrays import Array
from structrack_core.geometry import RotatedBox

SLACK = 2  # frames; Label Studio counts them from the duration

Json = dict[str, Any]


class Key(BaseModel):
    frame: int = Field(ge=1, le=MAX_FRAME)
    x: FiniteFloat
    y: FiniteFloat
    width: FiniteFloat
    height: FiniteFloat
    rotation: FiniteFloat = 0.0  # degrees, clockwise about (x, y)
    enabled: bool = True  # whether the box goes on after this frame

    def numbers(self) -> Array:
        return np.array([self.x, self.y, self.width, self.height, self.rotation])


class VideoRectangle(BaseModel):
    sequence: list[Key]
    labels: list[str] = []
    frame_count: float = Field(0, alias="framesCount", ge=0, le=MAX_FRAME)


def read(text: str, clip: Clip) -> Annotations:
    try:
        content = json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"this is not whole JSON: {error}") from None
    tasks = [task for task in _objects(content) if _rectangles(task)]
    if not tasks:
        raise ValueError("this JSON is not Label Studio's export of video rectangles")
    if len(tasks) > 1:
        named = [task for task in tasks if _is_about(task, clip.name)]
        if len(named) != 1:
            raise ValueError(
                f"{len(named)} of its {len(tasks)} tasks are about {clip.name}; "
                "export one, or give the video the name that it was uploaded with"
            )
        tasks = named
    tracks: dict[Identity, Track] = {}
    for number, value in enumerate(_rectangles(_agreed(tasks[0])), start=1):
        rectangle = validated(VideoRectangle, json.dumps(value))
        tracks[next(iter(rectangle.labels), str(number)), number] = _track(rectangle, clip)
    return Annotations({name: tracks[key] for key, name in joined_names(tracks).items()})


def _objects(content: Any) -> list[Json]:
    items = content if isinstance(content, list) else [content]
    return [item for item in items if isinstance(item, dict)]


def _rectangles(part: Json) -> list[Json]:
    """Wherever they lie: JSON-MIN keeps them under the name of the project's tag."""
    if "sequence" in part:
        return [part] if part["sequence"] else []
    if part.get("was_cancelled"):
        return []
    # Drafts never count, and a model's predictions only where there is nothing else.
    inner = [part[key] for key in part if key not in ("drafts", "prediction")]
    inner = [part["annotations"]] if part.get("annotations") else inner
    return [found for value in inner for item in _objects(value) for found in _rectangles(item)]


def _is_about(task: Json, name: str) -> bool:
    """An upload's name gains a prefix, and underscores for its spaces."""
    data = (_objects(task.get("data")) or [task])[0]
    files = (PurePosixPath(unquote(text)).name for text in data.values() if isinstance(text, str))
    return any(
        f"-{file}".replace(" ", "_").endswith(f"-{name}".replace(" ", "_")) for file in files
    )


def _agreed(task: Json) -> Json:
    """The task's one annotation."""
    versions = _objects(task.get("annotations")) or _objects(task.get("predictions")) or [task]
    versions = [version for version in versions if _rectangles(version)]
    versions = [version for version in versions if version.get("ground_truth")] or versions
    if len(versions) != 1:
        raise ValueError(f"the task has {len(versions)} annotations; mark one as ground truth")
    return versions[0]


def _track(rectangle: VideoRectangle, clip: Clip) -> Track:
    count = round(rectangle.frame_count)
    if count and clip.length and abs(count - clip.length) > SLACK:
        raise ValueError(
            f"Label Studio counted {count} frames, but the video has {clip.length}; "
            "its frame numbers hold only if the Video tag's frameRate is the video's own"
        )
    keys = sorted(rectangle.sequence, key=lambda key: key.frame)
    frames = range(1, (clip.length or count or keys[-1].frame) + 1)
    listed: dict[int, Annotation] = {}
    given: dict[int, Region | None] = {}
    spans: dict[range, Callable[[int], Annotation]] = {}
    for key, following in zip(keys, [*keys[1:], None], strict=True):
        stop = min(following.frame if following else frames.stop, frames.stop)
        if key.frame in frames or key.frame > frames.stop + SLACK:  # the latter is refused later
            listed[key.frame] = given[key.frame] = _region(key.numbers(), clip)
        if key.enabled:
            spans[range(key.frame + 1, stop)] = partial(_between, key, following or key, clip)
        elif key.frame + 1 < stop:
            given[key.frame + 1] = None
    return Track(FilledIn(listed, spans), frames, given)


def _between(start: Key, end: Key, clip: Clip, frame: int) -> Annotation:
    share = (frame - start.frame) / max(end.frame - start.frame, 1)
    return _region(start.numbers() + share * (end.numbers() - start.numbers()), clip)


def _region(numbers: Array, clip: Clip) -> Region | None:
    x, y, width, height = (numbers[:4] * (clip.size * 2) / 100).round(6).tolist()
    if not numbers[4] % 360:
        return box_or_absent(x, y, width, height)
    axes = RotatedBox(x, y, width, height, math.radians(numbers[4]))
    return polygon_or_absent(axes.to_frame(np.array([[0, 0], [1, 0], [1, 1], [0, 1]])))
