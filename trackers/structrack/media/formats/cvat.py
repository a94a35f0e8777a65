"""CVAT's XML for video, version 1.1. Its frames count from 0."""

import itertools
import math
import re
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from structrack.media.fields import parse_number
from structrack.media.formats.vot import parse_mask
from structrack.media.tracks import (
    Annotation,
    Annotations,
    Clip,
    Code,
    Track,
    box_or_absent,
    frame_number,
    polygon_or_absent,
)
from structrack_core.arrays import Array
from structrack_core.geometry import RotatedBox

AREAS = ("box", "polygon", "mask", "ellipse")  # points, lines and skeletons cannot be tracked
ELLIPSE_POINTS = 32


def read(text: str, clip: Clip | None) -> Annotations:
    try:
        root = fromstring(text.lstrip())  # expat loads no outside entity, and limits inner ones
    except ParseError as error:
        raise ValueError(f"this is not whole XML: {error}") from None
    elements = [track for track in root.findall("track") if len(track) and track[0].tag in AREAS]
    if not elements:
        raise ValueError('this XML has no tracks of regions; export as "CVAT for video 1.1"')
    if len({element.get("task_id") for element in elements}) > 1:
        raise ValueError("this export holds several videos; export one task")
    if clip and (size := root.find("meta//original_size")) is not None:
        width, height = (int(parse_number(size.findtext(side, ""))) for side in ("width", "height"))
        clip.check_size("it was made on frames of", (width, height))
    frames = _labelled_frames(root)
    tracks = {}
    for index, element in enumerate(elements):
        number = element.get("id", index)
        try:
            tracks[f"{element.get('label', 'track')}-{number}"] = _track(element, frames)
        except (ValueError, KeyError) as error:
            cause = f"a shape lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"track {number}: {cause}") from None
    if len(tracks) < len(elements):
        raise ValueError("two tracks have the same id")
    return Annotations(tracks)


def _labelled_frames(root: Element) -> range:
    """Those of the task or job, from 1."""
    listed = [_frame(shape.get("frame", "0")) for shape in root.findall("track/*")]
    first, last = (root.findtext(f"meta//{end}_frame") for end in ("start", "stop"))
    step = re.search(r"step=([1-9][0-9]*)", root.findtext("meta//frame_filter", ""))
    return range(
        _frame(first) if first else min(listed),
        (_frame(last) if last else max(listed)) + 1,
        int(step[1]) if step else 1,
    )


def _frame(text: str) -> int:
    return frame_number(parse_number(text)) + 1


def _track(element: Element, frames: range) -> Track:
    """An export lists every frame. In a file of key frames, boxes move straight, as in CVAT."""
    shapes = {_frame(shape.attrib["frame"]): shape for shape in element}
    entries: dict[int, Annotation] = {}
    for frame, following in itertools.pairwise([*sorted(shapes), frames.stop]):
        shape = shapes[frame]
        if shape.get("outside") == "1":
            entries[frame] = None
            continue
        entries[frame] = _region(shape)
        for between in range(frame + frames.step, following, frames.step):
            entries[between] = Code.UNKNOWN
            if shape.tag == "box" and shape.get("keyframe") != "0":
                start, end = _box(shape), _box(shapes.get(following, shape))
                end[4] = start[4] + (end[4] - start[4] + 180) % 360 - 180  # the shorter way round
                share = (between - frame) / (following - frame)
                entries[between] = _box_region(start + share * (end - start))
    return Track(entries, frames)


def _numbers(shape: Element, *names: str) -> Array:
    """These attributes, and then the rotation in degrees, clockwise about the centre."""
    texts = (*(shape.attrib[name] for name in names), shape.get("rotation", "0"))
    return np.array([*map(parse_number, texts)])


def _box(shape: Element) -> Array:
    return _numbers(shape, "xtl", "ytl", "xbr", "ybr")


def _box_region(numbers: Array) -> Annotation:
    left, top, right, bottom, degrees = numbers.tolist()
    box = box_or_absent(left, top, right - left, bottom - top)
    if box and degrees % 180:
        return polygon_or_absent(box.rotated._replace(angle=math.radians(degrees)).corners())
    return box


def _region(shape: Element) -> Annotation:
    if shape.tag == "box":
        return _box_region(_box(shape))
    if shape.tag == "mask":
        window = [shape.attrib[name] for name in ("left", "top", "width", "height")]
        return parse_mask(window + shape.attrib["rle"].replace(",", " ").split())
    if shape.tag == "ellipse":
        x, y, across, down, degrees = _numbers(shape, "cx", "cy", "rx", "ry").tolist()
        turns = np.linspace(0, 2 * np.pi, ELLIPSE_POINTS, endpoint=False)
        circle = np.column_stack((np.cos(turns), np.sin(turns)))
        axes = RotatedBox(x, y, across, down, math.radians(degrees))
        return polygon_or_absent(axes.to_frame(circle))
    numbers = [*map(parse_number, re.split("[,;]", shape.attrib["points"]))]
    return polygon_or_absent(np.reshape(numbers, (-1, 2)))
