"""The one set of compiler options that every kernel shares."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums vectorise; NaN and infinity keep their meaning.
FASTMATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and release the GIL."""
    compiled = numba.njit(nogil=True, fastmath=FASTMATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # neither the install nor the home folder is writable
        compiled.enable_caching()
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a small helper into the kernels that call it.

    It cannot make arrays, and in return counts no references to those it is given.
    """
    compiler = numba.njit(forceinline=True, _nrt=False, fastmath=FASTMATH, error_model="numpy")
    return cast(Function, compiler(function))
