"""Keeps whatever a tracker prints out of the TraX stream."""

import faulthandler
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STDOUT, STDERR = 1, 2


@contextmanager
def protected_streams() -> Iterator[Path | None]:
    """Give TraX a private copy of stdout, and send all other output to stderr.

    The toolkit joins stderr to stdout. Both then go to a log file, whose path is yielded and which
    is kept only if something was written to it.
    """
    if os.isatty(0):
        print(
            "structrack: waiting for TraX requests on standard input. The VOT toolkit starts this "
            "command; to track a video yourself, use `structrack track`. Ctrl-C quits.",
            file=sys.stderr,
        )
    stdout, stderr = os.dup(STDOUT), os.dup(STDERR)
    is_ours = "TRAX_OUT" not in os.environ
    if is_ours:
        os.environ["TRAX_OUT"] = _as_trax_reads(stdout)
    log = None
    if os.path.sameopenfile(stdout, stderr) and not os.isatty(stderr):
        descriptor, name = tempfile.mkstemp(prefix="structrack-", suffix=".log")
        log = Path(name)
        os.write(stdout, f"structrack: the tracker's output goes to {name!a}\n".encode())
        os.dup2(descriptor, STDERR)
        os.close(descriptor)
    os.dup2(STDERR, STDOUT)
    reports_crashes = faulthandler.is_enabled()
    if not reports_crashes:
        faulthandler.enable(STDERR)
    try:
        yield log
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os.dup2(stdout, STDOUT)
        os.dup2(stderr, STDERR)
        os.close(stdout)
        os.close(stderr)
        if is_ours:
            del os.environ["TRAX_OUT"]
        if not reports_crashes:
            faulthandler.disable()
        if log and log.exists() and log.stat().st_size == 0:
            log.unlink()


def _as_trax_reads(descriptor: int) -> str:
    """On Windows, libtrax wants the system's own handle, in hexadecimal."""
    if sys.platform == "win32":
        import msvcrt

        return f"{msvcrt.get_osfhandle(descriptor):x}"
    return str(descriptor)
