"""NVRTC, the compiler that comes with the package on Linux and Windows. Reach it through `front_end`."""

import functools
import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cuda import pathfinder
from cuda.bindings import nvrtc

from workbench.compiler import cuda12
from workbench.compiler.base import Compilation
from workbench.compiler.diagnostics import SOURCE_NAME
from workbench.compiler.environment import EMPTY_HEADERS, STAND_INS, implied_includes, source_options, specialised
from workbench.compiler.headers import HeadersInMemory
from workbench.compiler.nvcc import toolkit_folder_with
from workbench.compiler.source.text import included_files
from workbench.core.job import Program
from workbench.system.progress import Report

_RUNTIME_PART = "crt/mma.h"

cuda12.load_nvrtc()


def version() -> tuple[int, int]:
    major, minor = _checked(nvrtc.nvrtcVersion())
    return major, minor


class Nvrtc:
    name, assembles = "NVRTC", True

    def version(self) -> tuple[int, int]:
        return version()

    def set_up(self, report: Report) -> None:
        """Nothing to do: its wheels are installed with the package."""

    def architectures(self) -> Sequence[int]:
        known: list[int] = _checked(nvrtc.nvrtcGetSupportedArchs())[0]
        return known

    def include_folders(self) -> list[str]:
        return include_folders()

    def identity(self) -> str:
        return _identity()

    def compile(self, program: Program, target: str, names: Sequence[str]) -> Compilation:
        compilation = _compile(program, target, names)
        if implied := implied_includes(compilation.log, program.has_host_code):
            program = replace(program, options=(*program.options, *implied))
            compilation = _compile(program, target, names)
        if re.search(r'invalid redeclaration of type name "u?int(64|ptr)_t"', compilation.log):
            program = replace(program, options=(*program.options, "-D__WORKBENCH_LONG_LONG"))
            compilation = _compile(program, target, names)
        # NVRTC takes a generic lambda for host code. The option for it would also forgive a missing __device__.
        complaints = re.findall(r"-default-device.*\n(.*)", compilation.log)
        if complaints and all(re.search(r"\]\s*\([^)]*\bauto\b", line) for line in complaints):
            return _compile(replace(program, options=(*program.options, "-default-device")), target, names)
        return compilation


@functools.cache
def _identity() -> str:
    stand_ins = b"".join(path.read_bytes() for path in sorted(STAND_INS.rglob("*")) if path.is_file())
    return f"{version()} {include_folders()} {hashlib.sha256(stand_ins).hexdigest()}"


def _compile(program: Program, target: str, name_expressions: Sequence[str]) -> Compilation:
    options = [
        f"--gpu-architecture={specialised(target, program)}",
        "--pre-include=workbench_prelude.h",
        "--device-int128",
        "-Dregister=",  # C++17 dropped it, and nvcc only warns
        # NVRTC's own cache starts the driver, and forgets the assembler's report.
        *["--no-cache"] * (version() >= (12, 9)),
        # NVRTC always optimises device code, and rejects the option with which nvcc optimises host code.
        *(option for option in source_options(program) if not re.fullmatch(r"-O\d", option)),
        *(f"-I{folder}" for folder in include_folders()),
        *["--ptxas-options=-v"] * target.startswith("sm_"),
    ]
    text, empty = program.with_macros(program.text), dict.fromkeys(EMPTY_HEADERS, "")
    folders = [each.removeprefix("-I") for each in options if each.startswith("-I")]
    if "".join([*folders, *map(str, included_files(text, program.include_folders))]).isascii():
        return _call(text, empty, options, name_expressions)
    headers = HeadersInMemory(text, list(map(Path, folders)), EMPTY_HEADERS)
    headers.add(re.findall(r"--pre-include=(.*)", "\n".join(options)))
    # With no folder at all to search, NVRTC words a missing header differently.
    options = [*(each for each in options if not each.startswith("-I")), "-Inowhere"]
    while True:
        compilation = _call(headers.source, empty | headers.texts, options, name_expressions)
        # Only the compiler can tell which header a macro names.
        if not headers.add(re.findall(r'cannot open source file "(.*?)"', compilation.log)):
            return headers.with_paths(compilation)


def _call(text: str, headers: Mapping[str, str], options: list[str], name_expressions: Sequence[str]) -> Compilation:
    source, *contents = (each.encode(errors="replace") for each in (text, *headers.values()))
    names = [each.encode(errors="replace") for each in headers]
    (handle,) = _checked(nvrtc.nvrtcCreateProgram(source, SOURCE_NAME.encode(), len(names), contents, names))
    assemble = any(each.startswith("--gpu-architecture=sm_") for each in options)
    try:
        for expression in name_expressions:
            _checked(nvrtc.nvrtcAddNameExpression(handle, expression.encode()))
        (status,) = nvrtc.nvrtcCompileProgram(handle, len(options), list(map(os.fsencode, options)))
        log = _text(_fetch(handle, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog))
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            return Compilation(False, log)
        lowered = [_checked(nvrtc.nvrtcGetLoweredName(handle, each.encode()))[0] for each in name_expressions]
        return Compilation(
            True,
            log,
            ptx=_text(_fetch(handle, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX)),
            cubin=_fetch(handle, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN) if assemble else b"",
            lowered_names=tuple(map(_text, lowered)),
        )
    finally:
        nvrtc.nvrtcDestroyProgram(handle)


@functools.cache
def include_folders() -> list[str]:
    found = cuda12.header_folders() or list(
        dict.fromkeys(
            filter(None, (pathfinder.find_nvidia_header_directory(part) for part in ("cudart", "cccl", "curand")))
        )
    )
    # An environment made for PyTorch has the runtime's wheel, but not the one with the rest of its headers.
    if not any(Path(folder, _RUNTIME_PART).exists() for folder in found):
        found += filter(None, [toolkit_folder_with(_RUNTIME_PART)])
    return list(map(str, [STAND_INS, *found]))


def _fetch(handle: Any, get_size: Any, get_contents: Any) -> bytes:
    contents = bytearray(_checked(get_size(handle))[0])
    _checked(get_contents(handle, contents))
    return bytes(contents)


def _text(raw: bytes) -> str:
    """Decode the compiler's output. The assembler's log has a NUL in its middle."""
    return raw.replace(b"\0", b"").decode(errors="replace")


def _checked(result: Sequence[Any]) -> Sequence[Any]:
    if result[0] != nvrtc.nvrtcResult.NVRTC_SUCCESS:
        raise RuntimeError(f"NVRTC failed: {result[0].name}")
    return result[1:]
