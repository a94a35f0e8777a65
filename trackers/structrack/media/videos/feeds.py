"""Opens a camera, a URL or a pipe, and decodes what arrives. Every call here may block."""

import errno
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from io import FileIO
from typing import IO, Any, NamedTuple

import av
import cv2
from av.container import InputContainer

from structrack.media.videos.addresses import STANDARD_INPUT, Address
from structrack.media.videos.containers import Packets
from structrack.media.videos.decoding import decode_in_order, decode_past_damage
from structrack.media.videos.reader import Stated, decodable_stream

PROBING = {"analyzeduration": "500000"}  # microseconds; FFmpeg would study a stream for 5 s or more
RTSP = PROBING | {"rtsp_flags": "prefer_tcp"}  # UDP loses packets
PIPED = PROBING | {"protocol_whitelist": "none"}  # a playlist may open nothing
UNSTAMPED = ("mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc")  # FFmpeg makes up their times
MP4_PREAMBLE = (b"ftyp", b"free", b"skip", b"wide", b"uuid")
LONGEST_PREAMBLE = CHUNK = 2**20  # bytes


class Feed(NamedTuple):
    frames: Iterator[av.VideoFrame]
    stated: Stated
    drops: bool  # it goes on whether or not it is read
    has_stamps: bool = True


@contextmanager
def open_feed(address: Address, timeout: float, heard: Callable[[], None]) -> Iterator[Feed]:
    """`heard` is called while data arrive that make no frame yet."""
    with ExitStack() as stack:
        if address.kind == "camera":
            yield _camera(address, stack)
            return
        if address.kind == "url":
            options = RTSP if address.place.startswith("rtsp") else PROBING
            container = av.open(address.place, "r", container_options=options, timeout=timeout)
        else:
            container = av.open(_pipe(address, stack, heard), "r", container_options=PIPED)
        yield _decoded(stack.enter_context(container), address)


def _decoded(container: InputContainer, address: Address) -> Feed:
    stream = decodable_stream(container, address.name)
    stated = Stated.by(stream)
    packets = (packet for packet in container.demux(stream) if packet.size)
    is_playlist = container.format.name in ("hls", "dash")  # its size is that of the list
    if stated.length or ((container.size or 0) > 0 and not is_playlist):  # a recording
        return Feed(decode_in_order(packets, stream), stated, drops=False)
    stream.codec_context.thread_type = "SLICE"  # with a frame each, the threads hold frames back
    drops = address.kind == "url"
    has_stamps = not (drops and container.format.name in UNSTAMPED)
    return Feed(decode_past_damage(_until_closed(packets), stream), stated, drops, has_stamps)


def _until_closed(packets: Packets) -> Packets:
    """FFmpeg takes the end of a reply that stated no length for an I/O error."""
    try:
        yield from packets
    except av.FFmpegError as error:
        if error.errno != errno.EIO:
            raise


def _camera(address: Address, stack: ExitStack) -> Feed:
    """Through OpenCV, which numbers the cameras of every system."""
    place = address.place
    camera = (
        cv2.VideoCapture(int(place)) if place.isdecimal() else cv2.VideoCapture(place, cv2.CAP_V4L2)
    )
    stack.callback(camera.release)
    if not camera.isOpened():
        raise OSError("no such camera can be opened; it may be in use, or need permission")

    def frames() -> Iterator[av.VideoFrame]:
        while (taken := camera.read())[0]:
            image: Any = taken[1]
            yield av.VideoFrame.from_ndarray(image, "bgr24" if image.ndim == 3 else "gray")
        raise OSError("the camera gives no picture")

    fps = camera.get(cv2.CAP_PROP_FPS)
    return Feed(frames(), Stated(fps=fps if fps > 0 else None), drops=True, has_stamps=False)


class _Rejoined:
    """A pipe whose first bytes have been looked at."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = head, rest

    def read(self, size: int) -> bytes:
        part, self._head = self._head[:size], self._head[size:]
        return part or self._rest.read(size)


def _pipe(address: Address, stack: ExitStack, heard: Callable[[], None]) -> IO[bytes] | _Rejoined:
    is_standard = address.place == STANDARD_INPUT
    file = FileIO(sys.stdin.fileno(), closefd=False) if is_standard else FileIO(address.place)
    stack.enter_context(file)
    if file.isatty():
        raise OSError("it is a terminal; pipe a video in")
    if file.seekable():
        return file
    head, is_index_last = _read_preamble(file)
    if not is_index_last:
        return _Rejoined(head, file)
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    copy.write(head)
    while chunk := file.read(CHUNK):
        copy.write(chunk)
        heard()
    copy.seek(0)
    return copy


def _read_preamble(file: IO[bytes]) -> tuple[bytes, bool]:
    """The first bytes, and whether they are those of an MP4 whose index follows its frames."""
    head, box = b"", 0  # a box begins with its length and its name, of four bytes each
    while True:
        while len(head) < box + 8 and (more := file.read(box + 8 - len(head))):
            head += more
        length, name = int.from_bytes(head[box : box + 4]), head[box + 4 : box + 8]
        if name not in MP4_PREAMBLE or not 8 <= length <= LONGEST_PREAMBLE - box:
            return head, name == b"mdat"
        box += length
