"""Clang's runs: source to intermediate code, the optimiser, and the back end. Also what they need built beforehand."""

import contextlib
import functools
import hashlib
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.compiler.clang import ir, shared_memory, wheels
from workbench.compiler.clang.alignment import with_promised_alignment, with_whole_fills
from workbench.compiler.clang.options import Options
from workbench.compiler.environment import EMPTY_HEADERS, STAND_INS
from workbench.system.folders import cache_folder, write_atomically

_HERE = Path(__file__).parent
_OWN_HEADERS = _HERE / "include"
# Whatever the host, types are those of 64-bit Linux: long has eight bytes, and char a sign.
_TARGET = ["-triple", "nvptx64-nvidia-cuda", "-target-feature", "+ptx88", "-fcuda-is-device"]
_LANGUAGE = [
    "-aux-triple", "x86_64-unknown-linux-gnu", "-target-sdk-version=12.8", "-nostdsysteminc", "-nobuiltininc",
    "-fdeclspec", "-fcuda-allow-variadic-functions", "-fno-threadsafe-statics", "-fno-rtti", "-new-struct-path-tbaa",
    # NVIDIA's headers need no host's headers when they take the compiler for NVRTC.
    "-U__clang__", "-U__CUDA__", "-U__linux__", "-D__CUDACC__", "-D__CUDACC_RTC__", "-D__CUDACC_RTC_INT128__",
    "-D__CUDACC_VER_MAJOR__=13", "-D__CUDACC_VER_MINOR__=0", "-D__CUDACC_VER_BUILD__=0", "-Dregister=",
    # These are CUDA's functions, not the C library's.
    "-fno-math-builtin", "-fno-builtin-memcpy", "-fno-builtin-memset", "-fno-builtin-malloc", "-fno-builtin-free",
    # An endless loop and a null pointer stay in the code, to be found. A switch does not become loads from a table.
    "-fno-finite-loops", "-fno-delete-null-pointer-checks", "-fno-jump-tables",
    "-fno-strict-float-cast-overflow",
]  # fmt: skip
_WARNINGS = [
    "-Wno-everything", "-Wunused-variable", "-Wunused-but-set-variable", "-Wuninitialized",
    "-Wunused-value", "-Wreturn-type", "-Warray-bounds", "-Wformat", "-Wdivision-by-zero", "-Wshift-count-overflow",
    "-Wmacro-redefined", "-W#warnings", "-Wreturn-stack-address", "-Wtautological-unsigned-zero-compare",
    "-Wconstant-conversion", "-Werror=return-mismatch", "-Werror=invalid-pp-token", "-Wno-sometimes-uninitialized",
]  # fmt: skip
_MESSAGES = ["-fno-caret-diagnostics", "-ferror-limit", "100", "-fno-spell-checking"]
# Each brings the memory instructions nearer to those of NVIDIA's compiler, and so the counters nearer to a card's.
_AS_NVIDIA_OPTIMISES = [
    "-inline-threshold=2000",
    "-locally-hot-callsite-threshold=2000",  # a call in a loop has this one instead, which is lower
    "-disable-vector-combine",  # it would take a vector's load apart
    "-simplifycfg-sink-common=false",  # each side of a branch keeps its own store
    "-unroll-threshold=1200",  # so that a tile of sums stays in registers
    "-unroll-partial-threshold=250",
    "-unroll-max-count=4",  # lanes whose loops differ in length then part where they do on a card
    "-scev-cheap-expansion-budget=16",  # and a strided loop is unrolled too
    "-unroll-max-upperbound=1",  # as is one that is known to be short
    "-pick-merged-source-locations",
    "-trap-unreachable",
]
_MOST_BUILT = 60


class ClangFailed(Exception):
    """The argument is what it said."""


def include_folders() -> list[str]:
    found = [wheels.path_of(each) for each in wheels.HEADERS]
    # CCCL's wheel has <nv/target> beside its own folder.
    beside = [each.parent for each in found if each.name == "cccl"]
    return list(map(str, dict.fromkeys([STAND_INS, *found, *beside])))


@functools.cache
def identity() -> str:
    """Changes with clang, with the headers, and with this package's own code."""
    own = (path for folder in (_HERE, STAND_INS) for path in sorted(folder.rglob("*")))
    digest = hashlib.sha256(b"".join(each.read_bytes() for each in own if each.is_file() and each.suffix != ".pyc"))
    clang = wheels.path_of(wheels.CLANG)
    return f"{clang} {clang.stat().st_size} {_HERE} {include_folders()} {digest.hexdigest()}"


@dataclass(frozen=True)
class Stages:
    """Each stage raises ClangFailed."""

    architecture: str
    """Such as 80 or 90a."""
    options: Options

    def to_ir(self, source: str) -> tuple[str, str]:
        """The source's intermediate code, and the warnings."""
        options = self.options
        arguments = [*self._language(), "-include-pch", self._declarations(), "-fno-validate-pch", *_MESSAGES]
        arguments += ["-w"] if options.silent else _WARNINGS
        arguments += [f"-I{each}" for each in options.folders]
        arguments += [word for each in options.pre_includes for word in ("-include", each)]
        arguments += [
            f"-debug-info-kind={'standalone' if options.debug else 'line-directives-only'}",
            "-dwarf-version=2",
        ]
        arguments += ["-debugger-tuning=gdb", "-fdebug-compilation-dir=.", "-ftrivial-auto-var-init=pattern"]
        return _intermediate_code(arguments, source)

    def to_ptx(self, code: str) -> str:
        switches, code = self.options.switches, self._for_nvidia(code)
        for edit in (ir.with_private_functions, ir.with_warp_size, ir.with_unset_values, shared_memory.disguised):
            code = edit(code)
        tuning = [
            f"-nvvm-reflect-add=__CUDA_FTZ={switches['ftz']:d}",
            f"-nvvm-reflect-add=__CUDA_PREC_SQRT={switches['prec-sqrt']:d}",
            f"-nvptx-prec-sqrtf32={switches['prec-sqrt']:d}",
            *_AS_NVIDIA_OPTIMISES,
        ]
        arguments = [*self._machine(), "-w", *(word for each in tuning for word in ("-mllvm", each)), "-x", "ir"]
        arguments += ["-O0"] * self.options.debug
        libraries = ["-mlink-builtin-bitcode", self._library(), "-mlink-builtin-bitcode", _libdevice()]
        code = _text(_run([*arguments, *libraries, "-emit-llvm"], code.encode())[0])
        code = ir.with_plain_conversions(shared_memory.restored(code))
        for edit in (ir.with_whole_stores, with_whole_fills, ir.with_lines_for_moved_loads, ir.without_unset_stores):
            code = edit(code)
        return _text(_run([*arguments, "-disable-llvm-passes", "-S"], ir.without_name_holders(code).encode())[0])

    def _for_nvidia(self, code: str) -> str:
        code = ir.with_libdevice(
            ir.with_narrowing_through_int(ir.with_structs_by_address(code)), _libdevice_names(), self.options.fast_math
        )
        return code if self.options.switches["prec-div"] else ir.with_approximate_division(code)

    def _machine(self) -> list[str]:
        switches = self.options.switches
        return [
            *_TARGET,
            *("-target-cpu", f"sm_{self.architecture}", "-O3"),
            f"-ffp-contract={'fast-honor-pragmas' if switches['fmad'] else 'off'}",
            *["-fdenormal-fp-math-f32=preserve-sign,preserve-sign"] * switches["ftz"],
        ]

    def _language(self) -> list[str]:
        folders = [_OWN_HEADERS, _empty_headers(), *include_folders()]
        return [
            *self._machine(),
            *_LANGUAGE,
            f"-std={self.options.standard}",
            f"-D__CUDA_ARCH_LIST__={self.architecture.rstrip('a')}0",
            *self.options.macros,
            *(f"-isystem{each}" for each in folders),
        ]

    def _declarations(self) -> str:
        """What comes before every source, precompiled. Reading it anew would take most of a compile's time."""
        arguments = [*self._language(), "-w", "-emit-pch", "-x", "cuda", str(_OWN_HEADERS / "workbench_first.h")]
        return _built("pch", arguments, lambda: _run(arguments, None)[0])

    def _library(self) -> str:
        """The definitions of CUDA's built-in functions. Having no lines of their own, they take their callers'."""
        plain = Stages(self.architecture, Options(switches=self.options.switches, fast_math=self.options.fast_math))
        arguments = [*plain._language(), "-w", "-include", "workbench_builtins.h"]

        def build() -> bytes:
            code, _ = _intermediate_code(arguments, '#include "workbench_library.cu"')
            inlined = re.sub(r"(?m)^(define .*) (#\d+)", r"\1 alwaysinline \2", code)
            ending = [*plain._machine(), "-w", "-disable-llvm-passes", "-emit-llvm-bc", "-x", "ir"]
            return _run(ending, plain._for_nvidia(inlined).encode())[0]

        return _built("bc", [*arguments, repr(plain.options)], build)


def _intermediate_code(arguments: Sequence[str], source: str) -> tuple[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "code")
        ending = ["-fdump-record-layouts", "-disable-llvm-passes", "-emit-llvm", "-x", "cuda"]
        layouts, said = _run([*arguments, *ending], source.encode(errors="replace"), str(output))
        return with_promised_alignment(output.read_text("utf-8", "replace"), _text(layouts)), said


@functools.cache
def version() -> tuple[int, int]:
    major, minor = re.findall(r"\d+", _run(["-version"], b"")[0].decode().partition("version")[2])[:2]
    return int(major), int(minor)


def _libdevice() -> str:
    return str(wheels.path_of(wheels.LIBDEVICE))


@functools.cache
def _libdevice_names() -> frozenset[str]:
    def listed() -> bytes:
        code, _ = _run([*_TARGET, "-w", "-emit-llvm", "-x", "ir", _libdevice()], None)
        return b" ".join(re.findall(rb"(?m)^define [^@]*@(\w+)", code))

    return frozenset(Path(_built("names", [], listed)).read_text().split())


def _empty_headers() -> Path:
    folder = _folder() / "empty"
    for name in EMPTY_HEADERS:
        if not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).touch()
    return folder


def _folder() -> Path:
    """Where built things are kept: in the cache, or else for as long as this process lives."""
    with contextlib.suppress(OSError):
        (folder := cache_folder().resolve() / "clang").mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return Path(_scratch().name)


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def _built(kind: str, settings: Sequence[str], build: Callable[[], bytes]) -> str:
    """The path of a file that is built once for these settings."""
    path = _folder() / f"{hashlib.sha256(repr([identity(), settings]).encode()).hexdigest()[:24]}.{kind}"
    try:
        os.utime(path)
    except FileNotFoundError:
        write_atomically(path, build())
        with contextlib.suppress(OSError):
            for unused in sorted(path.parent.glob("?*.*"), key=os.path.getmtime)[:-_MOST_BUILT]:
                unused.unlink()
    return str(path)


def _run(arguments: Sequence[str], given: bytes | None, output: str = "-") -> tuple[bytes, str]:
    """Run clang's compiler proper, which searches the machine for nothing. Gives its output and its messages."""
    command = [
        str(wheels.path_of(wheels.CLANG)),
        "clang",
        "-cc1",
        *arguments,
        "-o",
        output,
        *["-"] * (given is not None),
    ]
    done = subprocess.run(command, input=given or b"", capture_output=True, cwd=_OWN_HEADERS)
    said = _text(done.stderr)
    if done.returncode:
        raise ClangFailed(said or f"error: clang ended with status {done.returncode}")
    return done.stdout, said


def _text(printed: bytes) -> str:
    return printed.decode(errors="replace").replace("\r\n", "\n")
