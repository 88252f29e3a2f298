"""Collects what kernels print. The driver writes it to C's stdout, past Python's."""

import ctypes
import os
import sys
import tempfile

from workbench.system.limits import limits


class PrintfCapture:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (it lives as long as the worker)
        self._c_library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
        os.dup2(self._file.fileno(), 1)

    def take(self) -> str:
        """What was printed since the last call."""
        self._c_library.fflush(None)
        self._file.seek(0)
        printed = self._file.read(limits.printf_bytes + 1)  # the one more shows that it was cut off
        self._file.seek(0)
        self._file.truncate()
        return printed.decode(errors="replace")
