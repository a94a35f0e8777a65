"""Tunes the C allocator for a process that decodes one large frame after another."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
MEGABYTE = 2**20


def reuse_frame_memory() -> None:
    """Keep a freed frame's memory for the next one. For our own processes only: it is global.

    glibc would hand it back to the system, and faulting 25 MB in again can cost as much as decoding
    a 4K frame into it.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 * MEGABYTE)  # the most it allows
        mallopt(M_TRIM_THRESHOLD, 128 * MEGABYTE)
        mallopt(M_ARENA_MAX, 1)  # a thread's own arena is unmapped whenever it falls empty
