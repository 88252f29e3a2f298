"""Child processes and their pipes, alike on every system."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NoReturn

import psutil

if sys.platform == "win32":
    import msvcrt

    from workbench.system import windows

_PIPES = "WORKBENCH_PIPES"
_CREATE_SUSPENDED = 0x4
_FIRST_FATAL_STATUS = 0xC0000000
_KILLED = 9


class Family(subprocess.Popen[bytes]):
    """A process with all that it starts. Ctrl+C does not reach them, and `kill_all` does."""

    def __init__(
        self, command: Sequence[str | Path], env: Mapping[str, str], pipes: Sequence[int] = (), **settings: Any
    ) -> None:
        """The process gets these ends of pipes from `inherited_pipes`, and they are closed here."""
        try:
            if sys.platform == "win32":
                self._start_in_a_job(command, env, pipes, settings)
            else:
                env = {**env, _PIPES: " ".join(map(str, pipes))}
                super().__init__(command, env=env, pass_fds=pipes, start_new_session=True, **settings)
        finally:
            for each in pipes:
                os.close(each)

    if sys.platform == "win32":

        def _start_in_a_job(
            self, command: Sequence[str | Path], env: Mapping[str, str], pipes: Sequence[int], settings: dict[str, Any]
        ) -> None:
            handles = list(map(msvcrt.get_osfhandle, pipes))
            for each in handles:
                os.set_handle_inheritable(each, True)
            super().__init__(
                command,
                env={**env, _PIPES: " ".join(map(str, handles))},
                startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
                # It waits until it is in the job, since a virtual environment's python.exe at once starts another.
                creationflags=subprocess.CREATE_NEW_PROCESS_GROUP | _CREATE_SUSPENDED,
                **settings,
            )
            self._job: windows.Job | None = None
            with contextlib.suppress(OSError):
                self._job = windows.Job(self.pid)
            psutil.Process(self.pid).resume()

    def kill_all(self) -> None:
        if sys.platform != "win32":
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
        elif self._job:
            self._job.terminate(128 + _KILLED)
        else:
            for each in self._members():
                with contextlib.suppress(psutil.Error):
                    each.kill()

    @property
    def status(self) -> int | None:
        """Its exit status, as a shell gives it. None while it runs."""
        code = self.poll()
        return code if code is None or code >= 0 else 128 - code

    @property
    def fate(self) -> str | None:
        """What ended it, completing the sentence "It". None while it runs, and where it chose to exit."""
        code = self.poll() or 0
        if code < 0:
            return f"was ended by signal {-code}" + ", as when memory runs out" * (-code == _KILLED)
        # Above these lie the small negative numbers that a main() may return.
        return f"was ended by Windows, with status 0x{code:X}" if code >> 16 == _FIRST_FATAL_STATUS >> 16 else None

    def resident_bytes(self) -> int:
        total = 0
        for each in self._members():
            with contextlib.suppress(psutil.Error):
                total += each.memory_info().rss
        return total

    def processor_seconds(self) -> float:
        total = 0.0
        for each in self._members():
            with contextlib.suppress(psutil.Error):
                total += sum(each.cpu_times()[:2])
        return total

    def _members(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self.pid)
            return [process, *process.children(recursive=True)]
        return []


def inherited_pipes() -> list[int]:
    """In the first process of a Family, the descriptors of its `pipes`."""
    numbers = list(map(int, os.environ[_PIPES].split()))
    if sys.platform == "win32":
        return [msvcrt.open_osfhandle(each, os.O_NOINHERIT) for each in numbers]
    return numbers


def end_own_family() -> NoReturn:
    """For a Family's first process whose owner has gone. On Windows the owner's job has seen to the others."""
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(128 + _KILLED)


def wait_for_input(pipe: IO[bytes], seconds: float) -> bool:
    """Say whether a pipe could be read, or was closed, within so many seconds."""
    if sys.platform == "win32":
        start = time.perf_counter()
        while windows.would_block(pipe.fileno()):
            if (waited := time.perf_counter() - start) > seconds:
                return False
            time.sleep(waited / 8 if waited > 0.001 else 0)  # most answers come at once
        return True
    return bool(select.select([pipe], [], [], seconds)[0])
