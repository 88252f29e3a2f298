"""Finds and compiles the kernel that a launch names."""

import functools
import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.compiler import cache
from workbench.compiler.base import Compilation
from workbench.compiler.device_code import compile_device_code
from workbench.compiler.diagnostics import findings_in
from workbench.compiler.front_end import front_end
from workbench.compiler.lint import source_warnings, variable_warnings
from workbench.compiler.mangling import function_name
from workbench.compiler.signature import (
    Parameter,
    Symbol,
    parameters_in,
    probe_expression,
    symbol_expressions,
    symbol_from,
)
from workbench.compiler.source.text import declared_kernels, included_files
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Program


@dataclass(frozen=True)
class Kernel:
    name: str
    """As C++ spells it."""
    entry: str
    """As the compiled module spells it."""
    parameters: tuple[Parameter, ...]
    symbols: dict[str, Symbol]
    text: str
    """The source, less any host code."""
    ptx: str
    cubin: bytes
    warnings: tuple[Finding, ...]
    launch_bound: int | None
    registers: int | None
    static_shared_bytes: int
    """Known only where the target was `sm_XX`. So is `registers`, and then only from a compiler that assembles."""


def compile_kernel(program: Program, name: str | None, target: str) -> Kernel:
    """Compile a kernel and read its signature. Raises Rejected where it fails or is not there."""
    declared = declared_kernels(program.text)
    # Guessing a lone kernel's name from the text saves a compile in the usual case.
    chosen = name or (next(iter(declared)) if len(declared) == 1 else None)
    compilation = compile_source(program, target, chosen) if chosen else None
    if not (chosen and compilation and compilation.succeeded):
        plain = compile_source(program, target)
        if not plain.succeeded:
            raise Rejected(*findings_in(plain.log, program.text, failed=True))
        chosen = _choose(name, _entries(plain.ptx), list(declared))
        compilation = compile_source(program, target, chosen)
        if not compilation.succeeded:
            if program.symbols and compile_source(replace(program, symbols=()), target, chosen).succeeded:
                raise Rejected(_unknown_symbol(program, target, chosen))
            findings = findings_in(compilation.log, program.text, failed=True)
            if in_source := [each for each in findings if each.line]:
                raise Rejected(*in_source)  # the template fails with these arguments
            if "__nv_name_map" not in compilation.log and "ptxas" in compilation.log:
                raise Rejected(*findings)  # the name was right, and the assembler refuses that instance
            reason = re.sub(
                r"^In __nv_name_map, line \d+: (Error in parsing name expression.*)?", "", findings[0].message
            )
            raise Rejected(Finding("compile", f"{chosen} does not name one kernel of this source. {reason}"))
    return _kernel(program, chosen, compilation, *compilation.lowered_names)


@dataclass(frozen=True)
class Module:
    """A translation unit of a whole program, with every kernel and variable that its host code names."""

    program: Program
    kernels: dict[str, Kernel]
    symbols: dict[str, Symbol]
    compilation: Compilation
    warnings: tuple[Finding, ...]

    def key_of(self, symbol: str) -> str:
        """A name for its variable that no other module's has."""
        return f"{symbol}#{zlib.crc32(self.program.text.encode(errors='replace')):x}"


def compile_module(program: Program, kernels: Sequence[str], target: str) -> Module:
    """Compile once for all the kernels, so that they share their variables. Raises Rejected."""
    symbols = [expression for name in program.symbols for expression in symbol_expressions(name)]
    names = [*symbols, *(each for name in kernels for each in (name, probe_expression(name)))]
    compilation = _compiled(program, target, names)
    said = findings_in(compilation.log, program.text, failed=not compilation.succeeded)
    if not compilation.succeeded:
        raise Rejected(*said)
    lowered, own = compilation.lowered_names[: len(symbols)], compilation.lowered_names[len(symbols) :]
    built = {
        name: _kernel(program, name, compilation, *own[2 * at : 2 * at + 2], *lowered)
        for at, name in enumerate(kernels)
    }
    warnings = dict.fromkeys([*said, *(each for kernel in built.values() for each in kernel.warnings)])
    return Module(program, built, _symbols(program, lowered), compilation, tuple(warnings))


def names_in(ptx: str) -> tuple[list[str], list[str]]:
    """The kernels of a module, and its variables that lie in no namespace."""
    variables = re.findall(r"(?m)^(?:\.visible )?\.(?:global|const) [^\[=;]* (?!_Z|__)(\w+)(?:\[|;| =)", ptx)
    return _entries(ptx), variables


def _symbols(program: Program, lowered: Sequence[str]) -> dict[str, Symbol]:
    return {each[0]: symbol_from(*each) for each in zip(program.symbols, lowered[::2], lowered[1::2], strict=True)}


def _kernel(program: Program, name: str, compilation: Compilation, entry: str, probe: str, *symbols: str) -> Kernel:
    report = re.search(
        rf"entry function '{re.escape(entry)}'.*?Used (?:(\d+) registers)?(.*?)$", compilation.log, re.S | re.M
    )
    shared = re.search(r"(\d+) bytes smem", report[2]) if report else None
    bound = re.search(rf"\.entry {re.escape(entry)}\([^{{]*?\.maxntid ([\d, ]+)", compilation.ptx)
    bare, text = _bare(function_name(entry) if "(" in name else name), compilation.text or program.text
    return Kernel(
        name=name,
        entry=entry,
        parameters=parameters_in(probe, declared_kernels(program.text).get(bare) or _named_in_headers(program, bare)),
        symbols=_symbols(program, symbols),
        text=text,
        ptx=compilation.ptx,
        cubin=compilation.cubin,
        warnings=(
            *findings_in(compilation.log, program.text, failed=False),
            *source_warnings(text),
            *variable_warnings(program.text, compilation.ptx, entry, symbols[::2]),
        ),
        launch_bound=math.prod(map(int, bound[1].split(","))) if bound else None,
        registers=int(report[1]) if report and report[1] else None,
        static_shared_bytes=int(shared[1]) if shared else 0,
    )


def _named_in_headers(program: Program, kernel: str) -> list[str | None]:
    return declared_kernels("\n".join(included_files(program.text, program.include_folders).values())).get(kernel, [])


def _unknown_symbol(program: Program, target: str, kernel: str) -> Finding:
    alone = ((name, compile_source(replace(program, symbols=(name,)), target, kernel)) for name in program.symbols)
    unknown = ", ".join(name for name, compilation in alone if not compilation.succeeded)
    return Finding(
        "argument", f"symbols= names {unknown}, but the source has no such __constant__ or __device__ variable."
    )


def _choose(wanted: str | None, compiled: list[str], declared: list[str]) -> str:
    templates = [name for name in declared if name not in map(_bare, compiled)]
    matches = [name for name in compiled if wanted in (None, name, _bare(name))]
    if len(matches) == 1:
        return matches[0]
    if wanted and "<" in wanted and _bare(wanted) in declared:
        return wanted
    if len(templates) == 1 and not matches and wanted in (None, templates[0]):
        message = f'{templates[0]} is a template. Give its arguments, as in kernel="{templates[0]}<float>".'
    elif not compiled and not templates:
        message = "The source has no kernel. Mark one function __global__."
    else:
        problem = f"The source has no kernel {wanted}" if wanted and not matches else "Say which kernel to launch"
        message = f"{problem}. Its kernels are: {', '.join(compiled + templates)}."
    raise Rejected(Finding("launch", message))


def _entries(ptx: str) -> list[str]:
    return [function_name(entry) for entry in re.findall(r"\.entry ([\w$]+)\(", ptx)]


def _bare(name: str) -> str:
    return name.split("<")[0].split("::")[-1].strip()


def compile_source(program: Program, target: str, kernel: str | None = None) -> Compilation:
    symbols = [expression for name in program.symbols for expression in symbol_expressions(name)]
    names = [kernel, probe_expression(kernel), *symbols] if kernel else []
    return _compiled(program, target, names)


def _compiled(program: Program, target: str, names: Sequence[str]) -> Compilation:
    return cache.cached(front_end(), program, target, names, functools.partial(compile_device_code, front_end()))
