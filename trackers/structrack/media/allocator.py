"""Tunes the C allocator for a process that decodes one large frame after another."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
MEGABYTE = 2**20


def reuse_frame_memory() -> None:
    """Keep a freed frame's memory for the next one. It is global, so only for `structrack track`.

    glibc would hand the memory back to the system. With `fct` on 4K H.264, a frame takes 10 ms of
    CPU time with this and 13 ms without. At 1080p, and in the TraX server, it gains nothing.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 * MEGABYTE)  # the most it allows
        mallopt(M_TRIM_THRESHOLD, 128 * MEGABYTE)
        mallopt(M_ARENA_MAX, 1)  # a thread's own arena is unmapped whenever it falls empty
