"""Clang behind the interface that NVRTC has."""

import re
from collections.abc import Sequence
from dataclasses import replace

from workbench.compiler.base import Compilation
from workbench.compiler.clang import stages, wheels
from workbench.compiler.clang.ir import NAME_HOLDER, has_kernels, held_names
from workbench.compiler.clang.leniency import as_clang_takes_it
from workbench.compiler.clang.messages import (
    NAMES_FILE,
    about_uncalled_barriers,
    about_unmarked_kernels,
    as_nvrtc_would_say,
)
from workbench.compiler.clang.options import UnknownOption, parse_options
from workbench.compiler.clang.ptx import assemblers_report, normalised
from workbench.compiler.diagnostics import SOURCE_NAME
from workbench.compiler.environment import implied_includes, source_options, specialised
from workbench.core.job import Program
from workbench.system.progress import Report

_ARCHITECTURES = (75, 80, 86, 87, 89, 90, 100, 103, 120, 121)
_OTHER_INT64 = re.compile(r"redefinition with different types .*'(?:unsigned )?long long'")


class Clang:
    name, assembles = "clang", False

    def version(self) -> tuple[int, int]:
        return stages.version()

    def set_up(self, report: Report) -> None:
        wheels.fetch_missing(report)

    def architectures(self) -> Sequence[int]:
        return _ARCHITECTURES

    def include_folders(self) -> list[str]:
        return stages.include_folders()

    def identity(self) -> str:
        return stages.identity()

    def compile(self, program: Program, target: str, names: Sequence[str]) -> Compilation:
        compilation = _compile(program, target, names)
        if implied := implied_includes(compilation.log, program.has_host_code):
            program = replace(program, options=(*program.options, *implied))
            compilation = _compile(program, target, names)
        if _OTHER_INT64.search(compilation.log):
            program = replace(program, options=(*program.options, "-D__WORKBENCH_LONG_LONG"))
            compilation = _compile(program, target, names)
        if (text := as_clang_takes_it(program.text, compilation.log)) != program.text:
            return _compile(replace(program, text=text), target, names)
        return compilation


def _compile(program: Program, target: str, names: Sequence[str]) -> Compilation:
    try:
        options = parse_options(source_options(program))
    except UnknownOption as unknown:
        return Compilation(False, f"clang: error: clang has nothing for the option {unknown}.")
    clang, log = stages.Stages(specialised(target, program).partition("_")[2], options), ""
    try:
        code, said = clang.to_ir(_source(program, names, options.default_device))
        log = as_nvrtc_would_say(said, program.text) + about_uncalled_barriers(program.text)
        held = held_names(code)
        if not has_kernels(code) and (unmarked := about_unmarked_kernels(program.text)):
            return Compilation(False, unmarked)
        if len(held) < len(names):
            return Compilation(False, f"{NAMES_FILE}(1): error: it is not the name of a kernel or a variable")
        ptx = normalised(clang.to_ptx(code))
    except stages.ClangFailed as failure:
        return Compilation(False, log + as_nvrtc_would_say(str(failure), program.text))
    report, fits = assemblers_report(ptx) if target.startswith("sm_") else ("", True)
    lowered = tuple(held[number] for number in range(len(names)))
    return Compilation(True, log + report, ptx, lowered_names=lowered) if fits else Compilation(False, log + report)


def _source(program: Program, names: Sequence[str], default_device: bool) -> str:
    """The text, and after it a variable for each name expression, whose first value shows the mangled name."""
    text = f'#line 1 "{SOURCE_NAME}"\n{program.with_macros(program.text)}\n\n'
    if default_device:
        text = f"#pragma clang force_cuda_host_device begin\n{text}#pragma clang force_cuda_host_device end\n"
    holders = (f"__attribute__((device, used)) auto {NAME_HOLDER}{at} = {name};\n" for at, name in enumerate(names))
    return f'{text}#line 1 "{NAMES_FILE}"\n{"".join(holders)}'
