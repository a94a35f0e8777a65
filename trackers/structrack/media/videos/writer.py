"""The file of `--render`: H.264 that a browser plays, and that plays however the run ends."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import cv2
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from structrack.media.sources import Frame, Playback
from structrack.media.videos.sound import SoundCopy
from structrack_core.arrays import Image
from structrack_core.geometry import size_of


class _Container(NamedTuple):
    name: str
    options: dict[str, str]
    sound_codec: str = "aac"
    has_stamps: bool = True


# Written in pieces of half a second, each playable. Closing turns an MP4 into an ordinary one.
_PIECES = {"movflags": "hybrid_fragmented+delay_moov", "frag_duration": "500000"}
CONTAINERS = {
    ".mp4": _Container("mp4", _PIECES),
    ".mov": _Container("mov", _PIECES),
    ".mkv": _Container("matroska", {"cluster_time_limit": "500"}),
    ".avi": _Container("avi", {}, "mp3", has_stamps=False),
}
# With no look-ahead, the encoder holds no frames that a kill would lose.
ENCODER = {"preset": "veryfast", "tune": "zerolatency", "crf": "18"}
TICK = Fraction(1, 90_000)  # seconds; MPEG's clock
LONGEST_SIDE = 16384  # x264's limit
BT709 = 1  # FFmpeg's number for that matrix, those primaries and that transfer curve


def check_video_path(path: Path) -> None:
    if path.suffix.lower() not in CONTAINERS:
        raise ValueError(f"{path}: a rendered video's suffix is one of {', '.join(CONTAINERS)}")


@contextmanager
def open_video(path: Path, playback: Playback, first: Frame) -> Iterator["VideoWriter"]:
    """A failed write raises OSError, also one that shows only on closing."""
    if max(size_of(first.image)) > LONGEST_SIDE:
        raise ValueError(f"{path}: a rendered video's sides are at most {LONGEST_SIDE} pixels")
    form = CONTAINERS[path.suffix.lower()]
    options = form.options | {"flush_packets": "1", "max_interleave_delta": "500000"}
    try:
        with ExitStack() as stack:
            container = av.open(f"file:{path}", "w", form.name, container_options=options)
            stack.enter_context(container)
            writer = VideoWriter(container, form, playback, first)
            stack.callback(writer.finish)
            yield writer
    except av.FFmpegError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


class VideoWriter:
    """Its time begins at the first frame."""

    def __init__(
        self, container: OutputContainer, form: _Container, playback: Playback, first: Frame
    ) -> None:
        self._container, self._start = container, first.time
        rate = Fraction(playback.fps).limit_denominator(1001)
        self._tick = TICK if form.has_stamps else 1 / rate
        self._duration, self._stamp = max(round(1 / rate / self._tick), 1), -1
        self._converter = VideoReformatter()
        self._stream = container.add_stream("libx264", rate, ENCODER)
        encoder = self._stream.codec_context
        # The colour layout that browsers play has even sides.
        encoder.width, encoder.height = (side + side % 2 for side in size_of(first.image))
        encoder.pix_fmt = "yuv420p"
        encoder.colorspace = encoder.color_primaries = encoder.color_trc = BT709
        encoder.time_base = self._stream.time_base = self._tick
        encoder.sample_aspect_ratio = playback.pixel_aspect
        self._sound = None
        if playback.sound:
            self._sound = SoundCopy(playback.sound, first.time, container, form.sound_codec)

    def write(self, picture: Image, time: float) -> None:
        """HxWx3 uint8 BGR, and its time in the source."""
        width, height = size_of(picture)
        if width % 2 or height % 2:
            picture = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        frame = self._converter.reformat(
            av.VideoFrame.from_ndarray(picture, "bgr24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        self._stamp = max(round((time - self._start) / self._tick), self._stamp + 1)
        frame.pts, frame.time_base = self._stamp, self._tick
        if self._sound:
            self._sound.copy_until(float(self._stamp * self._tick))
        self._encode(frame)

    def finish(self) -> None:
        try:
            self._encode(None)
        finally:
            if self._sound:
                self._sound.finish(float((self._stamp + self._duration) * self._tick))

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._duration
            self._container.mux(packet)
