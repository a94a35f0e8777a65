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
    os.environ.setdefault("TRAX_OUT", str(stdout))
    log = None
    if os.path.sameopenfile(stdout, stderr) and not os.isatty(stderr):
        descriptor, name = tempfile.mkstemp(prefix="structrack-", suffix=".log")
        log = Path(name)
        os.write(stdout, f"structrack: the tracker's output goes to {name!a}\n".encode())
        os.dup2(descriptor, STDERR)
        os.close(descriptor)
    os.dup2(STDERR, STDOUT)
    faulthandler.enable(STDERR)
    try:
        yield log
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os.dup2(stdout, STDOUT)
        os.dup2(stderr, STDERR)
        if log and log.exists() and log.stat().st_size == 0:
            log.unlink()
