"""A network camera on the loopback interface, for live.py and for the tests of live sources."""

import base64
import contextlib
import re
import socket
import struct
import threading
import time

import av
import cv2

PROTOCOLS = ("mjpeg", "flv", "mpegts", "rtsp")  # the first three over HTTP
ENCODER = {"preset": "veryfast", "tune": "zerolatency", "crf": "23", "g": "30", "threads": "1"}
SDP = "v=0\r\ns=test\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"


def encode(images, protocol, fps=30):
    """The bytes that carry each frame."""
    if protocol == "mjpeg":
        part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"
        pictures = (cv2.imencode(".jpg", image)[1].tobytes() for image in images)
        return [part % (len(picture), picture) for picture in pictures]
    sink, chunks = _Sink(protocol == "rtsp"), []
    muxer, options = protocol, {"flush_packets": "1"}
    if protocol == "rtsp":
        muxer, options = "rtp", options | {"packetsize": "1400", "rtpflags": "skip_rtcp"}
    with av.open(sink, "w", muxer, container_options=options, buffer_size=1400) as container:
        stream = container.add_stream("libx264", fps, ENCODER)
        for index, image in enumerate(images):
            if not index:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts = index
            for packet in stream.encode(frame):
                container.mux_one(packet)
            chunks.append(b"".join(sink.parts))
            sink.parts.clear()
    return chunks


class _Sink:
    def __init__(self, interleaves):
        self.parts, self._interleaves = [], interleaves

    def write(self, data):
        prefix = b"$\0" + len(data).to_bytes(2) if self._interleaves else b""  # RTP within RTSP
        self.parts.append(prefix + bytes(data))


class Camera:
    """Serves one client, at `url`. `sent` has the monotonic time at which each frame left.

    After its frames it does as `ending` says: "close", "stall" or "reset". With `fps` 0 it sends
    them all at once, and with `is_file` it states their length.
    """

    def __init__(self, chunks, protocol, fps=30, ending="close", login=None, is_file=False):
        self._chunks, self._protocol, self._fps, self._ending = chunks, protocol, fps, ending
        self._login, self._is_file = login, is_file
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.host = f"127.0.0.1:{self._listener.getsockname()[1]}"
        scheme = "rtsp" if protocol == "rtsp" else "http"
        self.url = f"{scheme}://{f'{login}@' if login else ''}{self.host}/camera"
        self.sent, self.left = [], threading.Event()
        self._closed = threading.Event()

    def __enter__(self):
        threading.Thread(target=self._serve, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._listener.close()

    def _serve(self):
        with contextlib.suppress(OSError):
            while not self.sent:
                with self._listener.accept()[0] as client:
                    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    if self._greet(client):
                        self._send(client)
        self._listener.close()
        self.left.set()

    def _greet(self, client):
        """Answers requests until one asks for the frames."""
        while request := client.recv(4096).decode():
            method, body = request.split()[0], ""
            lines = ["RTSP/1.0 200 OK" if self._protocol == "rtsp" else "HTTP/1.0 200 OK"]
            lines += re.findall(r"CSeq: \d+", request)
            is_known = not self._login or base64.b64encode(self._login.encode()).decode() in request
            if not is_known:
                lines[0] = lines[0].replace("200 OK", "401 Unauthorized")
                lines += ['WWW-Authenticate: Basic realm="camera"', "Content-Length: 0"]
            elif method == "DESCRIBE":
                lines += ["Content-Type: application/sdp", f"Content-Length: {len(body := SDP)}"]
            elif method == "SETUP":
                lines += ["Session: 1", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1"]
            elif self._is_file:
                lines += [f"Content-Length: {sum(map(len, self._chunks))}"]
            elif self._protocol == "mjpeg":
                lines += ["Content-Type: multipart/x-mixed-replace; boundary=frame"]
            client.sendall("\r\n".join([*lines, "", body]).encode())
            if method in ("GET", "PLAY") and (is_known or method == "GET"):
                return is_known
        return False

    def _send(self, client):
        start = time.monotonic()
        for index, chunk in enumerate(self._chunks):
            if self._fps and self._closed.wait(start + index / self._fps - time.monotonic()):
                return
            self.sent.append(time.monotonic())
            client.sendall(chunk)
        if self._ending == "stall":
            self._closed.wait()
        elif self._ending == "reset":
            self._closed.wait(0.5)  # a reset also discards what has not been read
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
