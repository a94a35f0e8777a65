"""Tells the user why a tracker's first use on a machine is slow."""

import sys
from contextlib import AbstractContextManager

from numba.core import event


class CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once, if numba's cache turns out to be cold."""

    def __init__(self, name: str) -> None:
        self._notice = f"structrack: compiling {name} for this machine; later starts are quick\n"

    def listening(self) -> AbstractContextManager[None]:
        context: AbstractContextManager[None] = event.install_listener("numba:compile", self)
        return context

    def on_start(self, _: object) -> None:
        sys.stderr.write(self._notice)
        self._notice = ""

    def on_end(self, _: object) -> None:
        pass
