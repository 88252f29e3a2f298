"""Builds a program's executable, and finds the kernels and variables that its host code names."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from workbench.compiler.source.flattening import INCLUDE, FlatSource, Origin, flattened
from workbench.core.finding import Rejected
from workbench.core.job import Program
from workbench.programs.build.calls import RUNTIME, rewrite_calls
from workbench.programs.build.declarations import QUALIFIERS, Declarations, Declared
from workbench.programs.build.messages import compiler_findings, linker_finding
from workbench.programs.build.tokens import Tokens
from workbench.programs.build.toolchain import CompilerFailed, Toolchain
from workbench.programs.options import Options
from workbench.programs.sites import Site, not_served
from workbench.system.folders import harmless_name
from workbench.system.limits import limits

SUFFIXES = (".cu", ".cpp", ".cc", ".cxx", ".c")
# The program sees nvcc's macros and qualifiers under these names. CUDA's headers see none, and so give plain C++.
_RENAMED = re.compile(rf"\b__({'|'.join(QUALIFIERS)}|CUDACC(?:_VER_[A-Z]+)?|NVCC)__\b")
_AS_NVCC = [
    *(f"-D__wb_{each}__=__wb_{each}__" for each in QUALIFIERS),
    *(f"-D__wb_{each}" for each in ("CUDACC__", "NVCC__", "CUDACC_VER_MAJOR__=13", "CUDACC_VER_MINOR__=0")),
    *(f"-D__{each}__(...)=" for each in ("launch_bounds", "maxnreg", "cluster_dims")),
    "-D__grid_constant__=",
]
_STAND_INS = {
    r"cooperative_groups(?:/\w+)?\.h|mma\.h|cub/.*|cuda/(?:barrier|pipeline|ptx)|cuda_(?:pipeline|awbarrier)\w*\.h"
    r"|device_(?:atomic_)?functions\.h|sm_\d+\w+\.h": "workbench_device_only.h",
    r"(?:nvtx3/)?nvToolsExt\.h|cuda_profiler_api\.h": "workbench_profiling.h",
    r"thrust/system/cuda/execution_policy\.h": "thrust/execution_policy.h",
}
_TWIN = re.compile(rb"_ZTS(Z[\w$.]+E6__here)\0")
_OF_HOST_CODE = re.compile(r"\{lambda|\$_\d|'lambda|\)(?: const)?::\w|\bmain::")


@dataclass(frozen=True)
class Source:
    name: str
    text: str
    folder: Path
    """Where its own headers are sought first."""


@dataclass
class Unit:
    flat: FlatSource
    is_cuda: bool
    declared: Declared = field(default_factory=Declared)
    kernels: dict[str, str | None] = field(default_factory=dict)
    """By the name of each one's twin, an expression that names it in device code. None where there can be none."""

    def program(self, options: Options) -> Program:
        # The session keeps a managed variable's two copies in step.
        text, symbols = re.sub(r"\b__managed__\b", "__device__", self.flat.text), tuple(self.declared.symbols)
        return Program(text, options.defines, (), options.device_flags, symbols, has_host_code=True)


class Build:
    executable: Path
    """Once it is made."""

    def __init__(self, sources: Sequence[Source], options: Options, folder: Path, toolchain: Toolchain) -> None:
        self._options, self._folder, self._toolchain = options, folder, toolchain
        self._suffixes = [Path(each.name).suffix.lower() for each in sources]
        self.units = [
            Unit(flattened(each.text, each.name, each.folder, options.include_folders), suffix not in SUFFIXES[1:])
            for each, suffix in zip(sources, self._suffixes, strict=True)
        ]
        self.sites: list[Site] = []
        self._name = harmless_name(re.sub(r"\W", "_", Path(sources[0].name).stem) or "program")
        self.uses_thrust = any("thrust/" in each.flat.text for each in self.units)
        is_parallel = toolchain.is_gcc and any(
            re.search(r"pragma\s+omp|<omp\.h>", each.flat.text) for each in self.units
        )
        self._threads = ["-fopenmp"] * is_parallel

    def make(self) -> None:
        """Raises Rejected."""
        objects = [self._compile(number, unit) for number, unit in enumerate(self.units)]
        try:
            self.executable = self._toolchain.link(self._name, *self._threads, *objects)
        except CompilerFailed as failure:
            raise Rejected(linker_finding(str(failure), [each.flat for each in self.units])) from None
        for unit, made in zip(self.units, objects, strict=True):
            if twins := list(dict.fromkeys(_TWIN.findall(made.read_bytes()))):
                names = self._toolchain.run(
                    [self.executable], limits.compile_seconds, b" ".join(twins), WORKBENCH_DEMANGLE="1"
                )
                plain = names.decode(errors="replace").splitlines()
                unit.kernels = {twin.decode(): _expression(each, unit) for twin, each in zip(twins, plain, strict=True)}

    def _compile(self, number: int, unit: Unit) -> Path:
        is_c, options = self._suffixes[number] == ".c", self._options
        given, expanded, made = (self._folder / f"{number}-{each}" for each in ("given.cpp", "host.cpp", "host.o"))
        given.write_bytes(unit.flat.numbered(_for_the_host(unit)).encode(errors="surrogateescape"))
        prelude = ["workbench_host.h", *["workbench_nvcc.h"] * unit.is_cuda]
        language = (
            ["-xc"] if is_c else [f"-std={options.standard.replace('c++', 'gnu++')}", "-fpermissive", "-Wno-narrowing"]
        )
        flags = [*language, *self._threads, "-O0"]
        inputs = [
            *self._toolchain.headers,
            *(f"-I{each}" for each in options.include_folders if not (each / "cuda_runtime.h").exists()),
            *(f"-D{name}={value}" for name, value in options.defines.items()),
            *_AS_NVCC * unit.is_cuda,
            "-Dregister=",
            "-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP",
        ]
        with self._compiling(unit):
            if is_c:
                self._toolchain.compile(*flags, *inputs, "-g1", "-c", given, "-o", made)
                return made
            preludes = (part for each in prelude for part in ("-include", RUNTIME / "include" / each))
            self._toolchain.compile(*flags, *inputs, *preludes, "-E", given, "-o", expanded)
            tokens = Tokens(
                expanded.read_bytes().decode(errors="surrogateescape"), {each.file for each in unit.flat.origins}
            )
            unit.declared = Declarations(tokens, number, self.uses_thrust).rewrite()
            if nested := unit.declared.nested_launch:
                raise Rejected(not_served("A launch from device code", Origin(nested.file, nested.line)))
            rewrite_calls(tokens, unit.declared, self.sites)
            expanded.write_bytes(tokens.edited().encode(errors="surrogateescape"))
            self._toolchain.compile(*flags, "-g1", "-c", expanded, "-o", made)
        return made

    @contextlib.contextmanager
    def _compiling(self, unit: Unit) -> Iterator[None]:
        try:
            yield
        except CompilerFailed as failure:
            raise Rejected(*compiler_findings(str(failure), unit.flat)) from None


def _for_the_host(unit: Unit) -> str:
    lines = (_RENAMED.sub(r"__wb_\1__", unit.flat.text) if unit.is_cuda else unit.flat.text).split("\n")
    for at, line in enumerate(lines):
        if include := INCLUDE.match(line):
            own = next((own for name, own in _STAND_INS.items() if re.fullmatch(name, include["name"])), None)
            lines[at] = f"#include <{own}>{line[include.end() :]}" if own else line
    return "\n".join(lines)


def _expression(demangled: str, unit: Unit) -> str | None:
    """From a twin's local type, such as `scale<float>(float*, int)::__here`."""
    signature = demangled.removesuffix("::__here").removeprefix("void ").replace("(anonymous namespace)::", "")
    depth, cut = 0, len(signature)
    while cut and (depth or (cut == len(signature) and signature.endswith(")"))):
        depth += (signature[cut - 1] == ")") - (signature[cut - 1] == "(")
        cut -= 1
    name, parameters = signature[:cut], signature[cut:]
    if not name or _OF_HOST_CODE.search(signature):
        return None
    is_overloaded = unit.declared.definitions[name.partition("<")[0].rpartition("::")[2]] > 1
    return f"static_cast<void (*){parameters}>(&{name})" if is_overloaded and parameters else name
