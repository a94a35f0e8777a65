"""Writes the videos that the tests of reading, rendering and importing need."""

from fractions import Fraction

import av
import numpy as np
import pytest

X264 = {"crf": "12", "preset": "veryfast", "threads": "1"}


@pytest.fixture(scope="session")
def write_video():
    def write(path, images, times=None, codec="libx264", options=None, **settings):
        """`times` are in milliseconds, at 25 frames a second if left out. `settings` may hold:

        layout: the stored pixel format. turn: the player's rotation, anticlockwise, and flips.
        aspect: of a pixel. sound: mono samples at 44.1 kHz and their codec. muxer: its options.
        """
        tick = Fraction(1, 1000 if times else 25)
        options = (X264 if codec == "libx264" else {}) | (options or {})
        given = {1: "bgr24", 2: "gray16le" if images[0].ndim == 2 else "bgr48le", 4: "grayf32le"}
        with av.open(f"file:{path}", "w", container_options=settings.get("muxer")) as container:
            stream = container.add_stream(codec, 25, options)
            encoder = stream.codec_context
            encoder.height, encoder.width = images[0].shape[:2]
            encoder.pix_fmt = settings.get("layout", "yuvj420p" if codec == "mjpeg" else "yuv420p")
            encoder.time_base = tick
            encoder.sample_aspect_ratio = settings.get("aspect", Fraction(1))
            if "turn" in settings:
                stream.set_display_rotation(*settings["turn"])
            packets = _sound(container, *settings["sound"]) if "sound" in settings else []
            for index, image in enumerate(images):
                frame = av.VideoFrame.from_ndarray(
                    np.array(image, order="C"), given[image.itemsize]
                )
                frame.pts, frame.time_base = times[index] if times else index, tick
                packets += stream.encode(frame)
            container.mux(packets + stream.encode())
        return path

    return write


def _sound(container, samples, codec, start=0):
    stream = container.add_stream(codec, 44100, layout="mono")
    frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
    frame.sample_rate, frame.time_base, frame.pts = 44100, Fraction(1, 44100), round(start * 44100)
    return stream.encode(frame) + stream.encode()


@pytest.fixture(scope="session")
def counting():
    """Makes pictures that show their own index, and reads it back after lossy coding."""

    class Counting:
        @staticmethod
        def pictures(count):
            noise = np.random.default_rng(0).integers(0, 256, (count, 64, 128, 3), np.uint8)
            for index, picture in enumerate(noise):
                picture[:32] = np.repeat(255 * (index >> np.arange(8) & 1), 16)[:, None]
            return list(noise)

        @staticmethod
        def index(picture):
            return int((picture[16, 8:128:16, 1] > 127) @ (1 << np.arange(8)))

    return Counting
