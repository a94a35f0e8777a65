"""Decodes a video stream as far as no frame is missing from it.

FFmpeg steps over damage without raising anything, which would renumber all later frames. A gap in
the time stamps proves nothing by itself, since the frame rate may vary. It counts as a loss once
there is a reason for doubt; and some containers give proof of their own.
"""

from collections.abc import Iterator
from typing import Any

import av

from structrack.media.videos.containers import CutShort, Packets, Skipped

GAP = 1.75  # in frames: a longer step leaves room for another; 3:2 pull-down takes 1.5
STEADY_CODECS = ("mpeg1video", "mpeg2video")  # in MPEG's own containers, their rate cannot vary


class FramesLost(Exception):
    """Frames are missing after those given."""


def decode_in_order(packets: Packets, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    """In a player's order. A file that is merely cut short ends at its last sure frame."""
    decoder, container = stream.codec_context, stream.container.format.name
    in_doubt = container in ("mpeg", "mpegts") and decoder.name in STEADY_CODECS
    latest: av.VideoFrame | None = None
    ending: Exception | None = None
    try:
        for index, packet in enumerate(packets):
            if index == 0:
                began_midway = not packet.is_keyframe
            in_doubt |= packet.is_corrupt  # as at the joins of a recording, where nothing is lost
            for frame in _decode(stream, packet, forgiving=began_midway and not latest):
                in_doubt |= bool(frame.decode_error_flags)
                if in_doubt and latest and not _follows(latest, frame, stream):
                    raise FramesLost
                yield (latest := frame)
    except (Skipped, CutShort, av.FFmpegError) as error:
        ending = error
    # The last few were held back for frames that might be shown before them.
    held = _decode(stream, None)
    sure = len(held) - decoder.reorder_depth
    if ending and container == "avi":  # its stamps are in the order of decoding, and show nothing
        held = held[: max(sure, 0)]
    for index, frame in enumerate(held):
        in_doubt |= bool(frame.decode_error_flags)
        is_unsure = ending and index >= sure
        if (in_doubt or is_unsure) and latest and not _follows(latest, frame, stream):
            if index < sure:
                raise FramesLost
            break
        yield (latest := frame)
    if ending and not isinstance(ending, CutShort):
        raise FramesLost


def decode_past_damage(packets: Packets, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    """For a live stream, whose frames have no numbers to keep and which outlasts a bad packet."""
    for packet in packets:
        yield from _decode(stream, packet, forgiving=True)
    yield from _decode(stream, None, forgiving=True)


def _decode(stream: av.VideoStream, packet: Any, forgiving: bool = False) -> list[av.VideoFrame]:
    """`forgiving` e.g. while a recording that began between key frames awaits one."""
    try:
        return stream.codec_context.decode(packet)
    except av.FFmpegError:
        if forgiving:
            return []
        raise FramesLost from None


def _follows(before: av.VideoFrame, after: av.VideoFrame, stream: av.VideoStream) -> bool:
    """Whether the stamps show that no frame belongs between the two."""
    start, end = before.best_effort_timestamp, after.best_effort_timestamp
    if start is None or end is None:
        return False
    rate = float(stream.guessed_rate or 0) * float(stream.time_base or 0)  # frames a tick
    return (end - start) * (1 / before.duration if before.duration else rate) <= GAP
