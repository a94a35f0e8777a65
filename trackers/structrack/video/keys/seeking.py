"""Reads a video file, an image folder or a list of images backwards."""

import itertools
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

import av
from av.video.reformatter import VideoReformatter

from structrack.media.images import read_image
from structrack.media.sources import Frame, ImageFolder, Source
from structrack.media.tiff_stacks import is_tiff
from structrack.media.videos.reader import View, decodable_stream, open_container, stamp_of

LONGEST_RUN_UP = 2000  # frames read to reach one; beyond this, a copy on disk is cheaper
TRIES = 6  # of a seek that lands too late, each twice as far back

Place = tuple[int, float]  # a frame's number and time
# Gives the places' frames, last first, holding so many bytes. It may stop early, or be wrong.
Rewind = Callable[[Sequence[Place], int], Generator[Frame, None, None]]


def rewinder(source: Source) -> Rewind | None:
    """None if the source can be read only once."""
    if isinstance(source, ImageFolder):
        files = source.files
        return lambda places, _: (Frame(n, read_image(files[n - 1]), t) for n, t in places[::-1])
    if source.live:
        return None
    if (path := source.path) is None or is_tiff(path):
        return lambda places, room: _rewind_pages(source, places, room)
    return lambda places, room: _rewind_video(path, places, room)


def _rewind_pages(
    source: Source, places: Sequence[Place], room: int
) -> Generator[Frame, None, None]:
    first, last, count = places[0][0], places[-1][0], 1
    while last >= first:
        frames = list(source.frames(max(last - count + 1, first), last))
        last, count = last - count, max(room // frames[0].image.nbytes, 1)
        while frames:
            yield frames.pop()


def _rewind_video(path: Path, places: Sequence[Place], room: int) -> Generator[Frame, None, None]:
    """Decodes from the codec's own key frames, and holds frames in its form, which is smaller."""
    with open_container(path) as container:
        stream = decodable_stream(container, path)
        tick, converter = float(stream.time_base or 0), VideoReformatter()

        def decode(goal: float, first: float, last: float) -> list[tuple[av.VideoFrame, float]]:
            """The frames between two times, as far as they follow the key frame before `goal`."""
            held: list[tuple[av.VideoFrame, float]] = []
            has_begun = False
            container.seek(round((goal + origin) / tick), stream=stream)
            for packet in itertools.islice(container.demux(stream), LONGEST_RUN_UP):
                # On the way there, a frame matters only if others are built on it.
                is_early = packet.pts is not None and (packet.pts + 0.5) * tick - origin < first
                stream.codec_context.skip_frame = "NONREF" if is_early else "DEFAULT"
                for frame in stream.codec_context.decode(packet):
                    if (stamp := stamp_of(frame, tick)) is None:
                        return []
                    has_begun |= bool(frame.key_frame)
                    if has_begun and first - tick / 2 < stamp - origin < last + tick / 2:
                        held.append((frame, stamp - origin))
                    if stamp - origin > last - tick / 2:
                        return held
            return []

        try:
            head = next(container.decode(stream))
            if not tick or (start := stamp_of(head, tick)) is None:
                return
            view, origin = View(head), start
            capacity = max(room // sum(plane.buffer_size for plane in head.planes), 1)
            left = len(places)
            while left:
                # Not the last frame itself: where every frame is a key frame, that would be slow.
                goal = places[max(left - 1 - capacity // 4, 0)][1]
                times = places[max(left - capacity, 0)][1], places[left - 1][1]
                tries = (decode(goal - 2**n + 1, *times) for n in range(TRIES))
                if not (held := next(filter(None, tries), None)):
                    return
                while held and left:
                    frame, time = held.pop()
                    left -= 1
                    if abs(time - places[left][1]) > tick / 2:
                        return
                    yield Frame(places[left][0], view.picture(frame, converter), places[left][1])
        except av.FFmpegError:
            return
