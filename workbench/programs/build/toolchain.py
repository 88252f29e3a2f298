"""The C++ compiler for a program's host side: the machine's own, or else the one in the extra [programs]."""

import contextlib
import hashlib
import importlib.util
import os
import shutil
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
from workbench.system.processes import Family
from workbench.system.progress import ProgressMonitor
from workbench.system.words import split_words

# nvcc does not optimise host code either. So every line keeps its own instructions, and a crash can be placed.
_FLAGS = ("-pthread", "-w", "-fno-sanitize=all", "-fno-diagnostics-color")
_ON_WINDOWS, _ON_MACOS = sys.platform == "win32", sys.platform == "darwin"
_TO_COMPILE = ("-gdwarf",) if _ON_WINDOWS else ("-fPIE",)
# The same stack as on Linux, and a heap that lies below the addresses of the emulator's memory.
_TO_LINK = ("-static", "-Wl,--stack,8388608,--no-dynamicbase") if _ON_WINDOWS else ("-pie", "-ldl")
_POLL_SECONDS, _SECONDS_TO_INSTALL = 0.05, 1800
REMEDY = ("Run" if _ON_WINDOWS else "Install g++, or run") + ' `pip install ".[programs]"`.'


class CompilerFailed(Exception):
    """The argument is what it said."""


def find_compiler() -> tuple[str, ...] | None:
    """The command."""
    if named := os.environ.get("CXX"):
        return tuple(split_words(named))
    # On Windows, what goes by those names is often a 32-bit relic, or a front for Visual Studio's libraries.
    # On macOS they are always there, but only as a prompt to install Apple's tools. The wheel is installed anyway.
    if not (_ON_WINDOWS or _ON_MACOS) and (own := next(filter(None, map(shutil.which, ("g++", "clang++"))), None)):
        return (own,)
    wheel = importlib.util.find_spec("ziglang")
    return (str(Path(wheel.origin).with_name("zig" + ".exe" * _ON_WINDOWS)), "c++") if wheel and wheel.origin else None


class Toolchain:
    def __init__(self, folder: Path, monitor: ProgressMonitor) -> None:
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
        self.run([*self._command, *_FLAGS, *_TO_COMPILE, *arguments], limits.compile_seconds)

    def link(self, name: str, *arguments: str | Path) -> Path:
        """Make an executable of these objects and our runtime. Raises CompilerFailed."""
        executable, runtime = self._folder / f"{name}{'.exe' * _ON_WINDOWS}", self._runtime_objects()
        if _ON_WINDOWS:
            shutil.copyfile(RUNTIME / "windows.manifest", f"{executable}.manifest")
        self._monitor.announce("Linking" if self.is_gcc else "Linking. The first time, this can take minutes")
        own = split_words(os.environ.get("LDFLAGS", ""))
        # The wheel builds its C and C++ libraries then.
        command = [*self._command, *_FLAGS, *arguments, *runtime, *_TO_LINK, *own, "-o", executable]
        self.run(command, 20 * limits.compile_seconds)
        return executable

    def run(self, command: Sequence[str | Path], seconds: float, given: bytes = b"", **environment: str) -> bytes:
        """What a command prints. It is killed with its children at Stop, or after so many seconds."""
        settings = (
            os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._folder)) | {"LC_ALL": "C"} | environment
        )
        pipe, deadline = subprocess.PIPE, time.monotonic() + seconds
        with Family(command, settings, stdin=pipe, stdout=pipe, stderr=pipe) as process:
            try:
                while time.monotonic() < deadline:
                    self._monitor.check()
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        sending, given = given, b""
                        printed, said = process.communicate(sending or None, _POLL_SECONDS)
                        if process.returncode:
                            raise CompilerFailed(said.decode(errors="replace").replace("\r\n", "\n"))
                        return printed
            finally:
                if process.returncode is None:
                    process.kill_all()
        message = f"Compiling the host code took more than {seconds:g} s. {how_to_raise('compile_seconds')}"
        raise Rejected(Finding("compile", message, _cause=Breakdown.COMPILE_LIMIT))

    def _runtime_objects(self) -> list[Path]:
        """Our runtime, compiled once for each compiler."""
        files = sorted(each for each in RUNTIME.rglob("*") if each.is_file())
        program = Path(shutil.which(self._command[0]) or self._command[0]).resolve()
        identity = repr([self._command, _TO_COMPILE, program.stat().st_mtime, self.headers]).encode()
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
