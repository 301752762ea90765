"""The C library's heap."""

import ctypes
import sys

_M_ARENA_MAX = -8


def share_heap_among_threads() -> None:
    """Limits glibc to one heap. Otherwise each thread keeps the most that it ever needed."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)
