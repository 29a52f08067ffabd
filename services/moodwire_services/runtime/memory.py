"""Keeping glibc from hoarding what a service has freed."""

import ctypes
import platform

from moodwire_services.runtime.workers import Workers

_M_ARENA_MAX = -8
_TRIM_SECONDS = 3.0


def keep_memory_low(workers: Workers) -> None:
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_ARENA_MAX, 2)  # by default each thread has a heap, with all its slack

    def trim() -> float:
        libc.malloc_trim(0)
        return _TRIM_SECONDS

    workers.add("returning memory", trim, vital=False)
