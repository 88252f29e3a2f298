"""The few calls of Windows's own that Python does not offer. processes.py is their only user."""

import ctypes
import sys
import weakref
from ctypes import wintypes

assert sys.platform == "win32"
import msvcrt  # noqa: E402

_KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
_KERNEL.CreateJobObjectW.restype = _KERNEL.OpenProcess.restype = wintypes.HANDLE
_SET_QUOTA_AND_TERMINATE, _EXTENDED_LIMITS, _KILL_ON_CLOSE = 0x101, 9, 0x2000


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = (("times", ctypes.c_int64 * 2), ("flags", wintypes.DWORD), ("others", ctypes.c_int64 * 15))


class Job:
    """A process and its descendants. Windows ends them when this is collected, or when its owner dies."""

    def __init__(self, pid: int) -> None:
        """Raises OSError, as where a policy has put this process in a job that allows no other."""
        self._handle = wintypes.HANDLE(_checked(_KERNEL.CreateJobObjectW(None, None)))
        weakref.finalize(self, _KERNEL.CloseHandle, self._handle).atexit = False
        limits = _Limits(flags=_KILL_ON_CLOSE)
        _checked(
            _KERNEL.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
        )
        process = wintypes.HANDLE(_checked(_KERNEL.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid)))
        try:
            _checked(_KERNEL.AssignProcessToJobObject(self._handle, process))
        finally:
            _KERNEL.CloseHandle(process)

    def terminate(self, status: int) -> None:
        _KERNEL.TerminateJobObject(self._handle, status)


def would_block(descriptor: int) -> bool:
    """Whether a pipe is open and empty."""
    waiting, handle = wintypes.DWORD(), wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
    return bool(_KERNEL.PeekNamedPipe(handle, None, 0, None, ctypes.byref(waiting), None)) and not waiting.value


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
