"""A TraX session with the client: requests in, replies out."""

import os
import select
import time
from contextlib import suppress
from typing import Any

from structrack.regions import Region
from structrack.server.binding import ABSENT_BOX, to_trax, trax

Reply = tuple[Region | None, float]  # the region (None: absent) and the confidence
AWAKE_SECONDS = 0.0005  # the toolkit sends its next frame sooner


class Connection:
    """Shakes hands when it is made."""

    def __init__(self, channel: str, multiobject: bool) -> None:
        self._server = trax.Server(
            [trax.Region.RECTANGLE, trax.Region.POLYGON, trax.Region.MASK],
            [trax.Image.PATH],
            [channel],
            tracker_family="structrack",
            multiobject=multiobject,
        )

    def receive(self) -> Any:
        return self._server.wait()

    def send(self, replies: list[Reply]) -> None:
        """One frame's replies, one for each object."""
        self._server.status([(to_trax(region), {"confidence": p}) for region, p in replies])

    def quit(self, reason: str) -> None:
        """Tells the client why, unless it has ended the session. Nothing is written later."""
        with suppress(trax.TraxException):
            self._server.quit(reason=ascii(reason)[1:-1])


class PipeConnection(Connection):
    """The toolkit's usual way, with two short cuts that matter on fast frames."""

    def __init__(self, channel: str, multiobject: bool) -> None:
        super().__init__(channel, multiobject)
        self._requests = int(os.environ.get("TRAX_IN", 0))
        self._replies = os.fdopen(int(os.environ["TRAX_OUT"]), "wb", closefd=False)

    def receive(self) -> Any:
        """Stays awake for a moment, since a core is slow to wake; other work still goes first."""
        deadline = time.perf_counter() + AWAKE_SECONDS
        while not select.select([self._requests], [], [], 0)[0] and time.perf_counter() < deadline:
            os.sched_yield()
        return super().receive()

    def send(self, replies: list[Reply]) -> None:
        """In one write, where the library takes twelve for each object."""
        for region, confidence in replies:
            message = f"@@TRAX:state {_text(region)} confidence={confidence:.4g}\n"
            self._replies.write(message.encode())
        self._replies.flush()

    def quit(self, reason: str) -> None:
        with suppress(BrokenPipeError):
            self._replies.close()
        super().quit(reason)


def connect(channel: str, multiobject: bool) -> Connection:
    is_pipe = "TRAX_SOCKET" not in os.environ and os.name == "posix"
    return (PipeConnection if is_pipe else Connection)(channel, multiobject)


def _text(region: Region | None) -> str:
    numbers = region.numbers.tolist() if region else ABSENT_BOX
    if region and region.kind == "mask":
        return "mask:" + ",".join(map(str, numbers))
    return ",".join([f"{number:.7g}" for number in numbers])  # the client keeps float32
