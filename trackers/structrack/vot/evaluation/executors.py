"""Where jobs run: local processes, or a Dask cluster."""

import os
import signal
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from importlib import import_module
from multiprocessing.connection import Connection, Pipe, wait

import loky

CONNECT_SECONDS = 10


def usable_cores() -> int:
    """Those that affinity and a container's quota leave to this process."""
    return int(loky.cpu_count())


@contextmanager
def local_executor(processes: int) -> Iterator[Executor]:
    """An error or Ctrl-C in the block ends the workers and the trackers that they started."""
    lifeline, held = Pipe(duplex=False)
    pool = loky.ProcessPoolExecutor(processes, initializer=_end_with, initargs=(lifeline,))
    # loky renews a worker that has grown, as one with a long sequence's masks does. No job is lost.
    warnings.filterwarnings("ignore", "A worker (stopped|was restarted) while", module="loky")
    with lifeline, held, pool:
        try:
            yield pool
        except BaseException:
            pool.shutdown(kill_workers=True)
            raise


def _end_with(lifeline: Connection) -> None:
    """A killed evaluation must leave no worker behind; a tracker ends when its pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C reaches workers too: no tracebacks

    def watch() -> None:
        wait([lifeline])  # returns when the evaluation's end of it closes
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def cluster_executor(scheduler: str) -> Iterator[Executor]:
    """`scheduler` is the address of a Dask scheduler whose workers see the workspace's path."""
    distributed = import_module("distributed")  # an extra

    try:
        distributed.comm.get_address_host_port(scheduler)  # a client would hang on a malformed one
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"no Dask scheduler at {scheduler}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
