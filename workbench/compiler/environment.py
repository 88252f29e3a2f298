"""The headers and options that a source is compiled with, whichever compiler reads it."""

import re
from pathlib import Path

from workbench.compiler.advice import header_for
from workbench.compiler.source.text import with_headers, without_comments
from workbench.core.card import EMULATED_TARGET
from workbench.core.job import Program
from workbench.system.folders import KERNELS

STAND_INS = Path(__file__).parent / "include"
_WITH_HOST_HEADERS = ("cfloat", "cuda_fp16.h", "cuda_bf16.h", "cuComplex.h", "cufft.h")
# Host headers whose device-side contents, if they have any, NVRTC and the prelude already have.
EMPTY_HEADERS = [
    "algorithm", "array", "assert.h", "cassert", "chrono", "climits", "cstddef", "cstdio", "cstdlib", "cstring",
    "ctime", "cuda_profiler_api.h", "fstream", "iomanip", "iostream", "limits.h", "malloc.h", "math.h", "memory.h",
    "numeric", "omp.h", "random", "sstream", "stdbool.h", "stddef.h", "stdexcept", "stdio.h", "stdlib.h",
    "string", "string.h", "sys/time.h", "time.h", "unistd.h", "utility", "vector",
]  # fmt: skip
_OF_HOPPER = re.compile(
    r"\b(wgmma|setmaxnreg|stmatrix|elect|mapa)\.|cp[._]async[._]bulk|mbarrier[._]try_wait|expect_tx|fence[._]proxy"
    r"|\b(barrier_arrive|memcpy_async)_tx\b|\b__cluster|\bthis_cluster\b|barrier\.cluster|%n?cluster|\bCUtensorMap\b"
)


def settled(target: str, program: Program) -> str:
    """The target itself, unless it is the emulator's, which depends on the source."""
    if not target.endswith(EMULATED_TARGET):
        return target
    needs_hopper = _OF_HOPPER.search(without_comments(with_headers(program.text, program.include_folders)))
    return target.removesuffix(EMULATED_TARGET) + ("90" if needs_hopper else "80")


def specialised(target: str, program: Program) -> str:
    """The target, as 90a if the source needs it. Others do without, since it also lifts limits."""
    if not target.endswith("_90"):
        return target
    code = without_comments(with_headers(program.text, program.include_folders))
    return f"{target}a" if re.search(r"\b(wgmma|setmaxnreg)\.", code) else target


def source_options(program: Program) -> list[str]:
    """The options that NVRTC and nvcc share."""
    return [*program.compiler_options(), *(f"-I{folder}" for folder in (*program.include_folders, KERNELS))]


def implied_includes(log: str, has_host_code: bool) -> list[str]:
    """Options for the headers that the log misses, of those that come along with CUDA's own or a host library's."""
    missed = {header_for(each) for each in re.findall(r'identifier "\w+" is undefined', log)}
    return [f"--pre-include={each}" for each in ("cstdint", *_WITH_HOST_HEADERS * has_host_code) if each in missed]
