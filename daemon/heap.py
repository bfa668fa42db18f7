"""Gives freed memory back to the system, which glibc does only for the end of its heap."""

import ctypes
import sys


def trim_heap() -> None:
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
