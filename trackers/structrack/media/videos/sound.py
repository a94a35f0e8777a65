"""Carries a source's sound into a rendered video, in step with the frames."""

from collections.abc import Generator
from contextlib import closing, suppress
from fractions import Fraction

import av
import numpy as np
from av.container import OutputContainer

from structrack.media.videos.reader import SoundTrack, open_container
from structrack_core.arrays import Array

RATE = 48_000  # samples a second, in stereo
SLACK = RATE // 50  # samples; time stamps are rounded, and sound this far out seems in step


class SoundCopy:
    """Encoded anew, so that it starts and ends with the frames and any browser plays it."""

    def __init__(
        self, track: SoundTrack, start: float, output: OutputContainer, codec: str
    ) -> None:
        """`start` is in seconds from the source's first frame."""
        self._output = output
        stream = output.add_stream(codec, RATE, layout="stereo")
        assert isinstance(stream, av.AudioStream)
        self._stream = stream
        self._pieces = _pieces(track, start)
        self._waiting: Array = _silence(0)
        self._written = 0  # samples

    def copy_until(self, time: float) -> None:
        """In seconds of the output. Silence follows a sound that ends early."""
        while (wanted := round(time * RATE) - self._written) > 0:
            if not self._waiting.size:
                self._waiting = next(self._pieces, _silence(SLACK))
                continue
            samples, self._waiting = np.hsplit(self._waiting, [wanted])
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
            frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), self._written
            self._output.mux(self._stream.encode(frame))
            self._written += frame.samples

    def finish(self, time: float) -> None:
        with closing(self._pieces):
            self.copy_until(time)
            self._output.mux(self._stream.encode(None))


def _silence(samples: int) -> Array:
    return np.zeros((2, samples), np.float32)


def _pieces(track: SoundTrack, start: float) -> Generator[Array, None, None]:
    """2xN samples that follow one another from `start`, with silence wherever there are none."""
    position = 0
    for frame in _decoded(track):
        samples = frame.to_ndarray()
        due = position if frame.time is None else round((frame.time - track.origin - start) * RATE)
        if position == 0 or abs(due - position) > SLACK:
            while position < due:
                yield (pause := _silence(min(due - position, RATE)))
                position += pause.shape[1]
            samples = samples[:, position - due :]
        yield samples
        position += samples.shape[1]


def _decoded(track: SoundTrack) -> Generator[av.AudioFrame, None, None]:
    """Damage in the sound leaves a gap; it is no reason to stop tracking."""
    resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}  # broadcasts change their layout
    with open_container(track.path) as container, suppress(av.FFmpegError):
        stream = container.streams.best("audio")
        if not (isinstance(stream, av.AudioStream) and stream.codec_context):
            return
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):
                for frame in packet.decode():
                    kind = frame.format.name, frame.layout.name, frame.sample_rate
                    if kind not in resamplers:
                        resamplers[kind] = av.AudioResampler("fltp", "stereo", RATE)
                    yield from resamplers[kind].resample(frame)
