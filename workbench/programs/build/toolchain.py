"""The C++ compiler for a program's host side: the machine's own, or else the one in the extra [programs]."""

import contextlib
import hashlib
import importlib.util
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from workbench.compiler.front_end import front_end
from workbench.core.finding import Breakdown, Finding, Rejected
from workbench.programs.build.calls import RUNTIME
from workbench.system.folders import cache_folder, write_atomically
from workbench.system.limits import how_to_raise, limits
from workbench.system.progress import ProgressMonitor

# nvcc does not optimise host code either. So every line keeps its own instructions, and a crash can be placed.
_FLAGS = ("-fPIE", "-pthread", "-w", "-fno-sanitize=all", "-fno-diagnostics-color")
_POLL_SECONDS, _SECONDS_TO_INSTALL = 0.05, 1800
REMEDY = 'Install g++, or run `pip install ".[programs]"`.'


class CompilerFailed(Exception):
    """The argument is what it said."""


def find_compiler() -> tuple[str, ...] | None:
    """The command."""
    if named := os.environ.get("CXX"):
        return tuple(shlex.split(named))
    if own := next(filter(None, map(shutil.which, ("g++", "clang++"))), None):
        return (own,)
    return (sys.executable, "-m", "ziglang", "c++") if importlib.util.find_spec("ziglang") else None


class Toolchain:
    def __init__(self, folder: Path, monitor: ProgressMonitor) -> None:
        if sys.platform == "win32":
            raise ValueError("Whole programs do not run on Windows yet. Use WSL.")
        self._folder, self._monitor = folder, monitor
        if not (command := find_compiler() or self._installed()):
            raise ValueError(f"A whole program needs a C++ compiler. {REMEDY}")
        if not shutil.which(command[0]):
            raise ValueError(f"CXX names {command[0]}, which is not there.")
        self._command = command
        self.is_gcc = "g++" in Path(command[-1]).name.replace("clang++", "")
        # The first of the compiler's folders has its stand-ins for the host's headers.
        self.headers = [f"-I{RUNTIME / 'include'}", *(f"-isystem{each}" for each in front_end().include_folders()[1:])]

    def _installed(self) -> tuple[str, ...] | None:
        """Have start.py add the extra, if that is what made this environment."""
        if starter := os.environ.get("WORKBENCH_STARTER"):
            self._monitor.announce("Installing a C++ compiler, this once (400 MB)")
            try:
                self.run([sys.executable, starter, "install-compiler"], _SECONDS_TO_INSTALL)
            except CompilerFailed as failure:
                raise ValueError(f"A C++ compiler could not be installed. {str(failure)[-600:]}") from None
            importlib.invalidate_caches()
        return find_compiler()

    def compile(self, *arguments: str | Path) -> None:
        """Raises CompilerFailed."""
        # The wheel builds its C++ library when it first links.
        patience = 1 if "-c" in arguments or "-E" in arguments else 10
        self.run([*self._command, *_FLAGS, *arguments], patience * limits.compile_seconds)

    def run(self, command: Sequence[str | Path], seconds: float, given: bytes = b"", **environment: str) -> bytes:
        """What a command prints. It is killed with its children at Stop, or after so many seconds."""
        settings = os.environ | {"TMPDIR": str(self._folder), "LC_ALL": "C"} | environment
        pipe, deadline = subprocess.PIPE, time.monotonic() + seconds
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=settings, start_new_session=True
        ) as process:
            try:
                while time.monotonic() < deadline:
                    self._monitor.check()
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        sending, given = given, b""
                        printed, said = process.communicate(sending or None, _POLL_SECONDS)
                        if process.returncode:
                            raise CompilerFailed(said.decode(errors="replace"))
                        return printed
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        message = f"Compiling the host code took more than {seconds:g} s. {how_to_raise('compile_seconds')}"
        raise Rejected(Finding("compile", message, _cause=Breakdown.COMPILE_LIMIT))

    def runtime_objects(self) -> list[Path]:
        """Our runtime, compiled once for each compiler."""
        files = sorted(each for each in RUNTIME.rglob("*") if each.is_file())
        program = Path(shutil.which(self._command[0]) or self._command[0]).resolve()
        identity = repr([self._command, program.stat().st_mtime, self.headers]).encode()
        folder = (
            cache_folder()
            / "runtime"
            / hashlib.sha256(identity + b"".join(map(Path.read_bytes, files))).hexdigest()[:16]
        )
        objects = {each: folder / f"{each.stem}.o" for each in files if each.suffix == ".cpp"}
        for source, kept in objects.items():
            if not kept.is_file():
                self._monitor.announce("Compiling the runtime, this once")
                level = "-O0" if source.stem == "api" else "-O2"
                self.compile(
                    "-std=gnu++17", level, "-g0", *self.headers, "-c", source, "-o", made := self._folder / kept.name
                )
                try:
                    write_atomically(kept, made.read_bytes())
                except OSError:
                    objects[source] = made  # a cache that cannot be written only costs the next build
        return list(objects.values())
