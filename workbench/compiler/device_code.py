"""Compiles what a source has for the device, leaving out any host code that is in the way."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from workbench.compiler.base import Compilation, Compiler
from workbench.compiler.diagnostics import SOURCE_NAME
from workbench.compiler.front_end import has_header
from workbench.compiler.source.flattening import INCLUDE, flattened
from workbench.compiler.source.host_code import HostCode
from workbench.compiler.source.languages import other_language
from workbench.compiler.source.outline import Declaration, Outline
from workbench.compiler.source.reach import reach
from workbench.compiler.source.text import only_code, without_comments
from workbench.compiler.syntax_errors import unclosed_brace
from workbench.core.job import Program

_ERROR = re.compile(r"^(.+?)\((\d+)\): (?:catastrophic )?error.*\n(?: .*\n)*", re.MULTILINE)
_UNUSED = re.compile(r"^.+?\((\d+)\): warning #(?:(?:177|550)-D|.*redeclared without __device__).*\n", re.MULTILINE)
_FALSE_ASSERTION = "error: static assertion failed"
_WHOLE_PROGRAM = re.compile(r"<<<|\bmain\s*+\(")
_HOST_LIBRARY = re.compile(
    r"[<\"](?:thrust/|cu(?:blas|rand\.|fft|dnn|sparse|solver)|cuda(?:E?GL|_e?gl|D3D|_d3d)|nccl|nvtx|cub/device)"
)
_THRUST_ON_DEVICE = ("complex.h", "tuple.h", "pair.h", "functional.h", "random.h", "swap.h")
_ON_DEVICE = re.compile(r"__(?:global|device|constant|managed)__")
_PLACE = re.compile(rf"(?m)^\S*{re.escape(SOURCE_NAME)}\((\d+)\)")
_LEFT_OUT = "warning: This header cannot be found or compiled here, so it is left out with the host code."
# The compiler gives up at a missing header and after a hundred errors, and one removal can break another declaration.
_MOST_PASSES = 30


@dataclass(frozen=True)
class _Error:
    file: str
    line: int
    text: str


def compile_device_code(compiler: Compiler, program: Program, target: str, names: Sequence[str]) -> Compilation:
    is_whole = bool(_WHOLE_PROGRAM.search(only_code(program.text)))
    # Compiling a host library's headers only to fail takes many seconds.
    first = None if is_whole or _HOST_LIBRARY.search(program.text) else compiler.compile(program, target, names)
    if (first and first.succeeded) or other_language(program.text):
        return first or compiler.compile(program, target, names)
    flat = flattened(program.text, SOURCE_NAME, None, program.include_folders)
    if not _ON_DEVICE.search(flat.text):
        return first or compiler.compile(program, target, names)
    whole, compilation = replace(program, text=flat.text), None
    if first is None or flat.has_headers:
        # NVRTC names no system, and a program that finds none may stop with #error.
        whole = replace(whole, text=re.sub(r"\b__linux__\b", "__CUDACC__", flat.text), has_host_code=True)
        compilation = _trimmed(compiler, whole, target, names)
    if compilation is None:
        compilation = _stepwise(
            compiler, whole, target, names, HostCode(whole.text), None if flat.has_headers else first, is_whole
        )
    if not flat.has_headers:
        return compilation
    if compilation.succeeded:
        text = flat.numbered(compilation.text or flat.text)
        numbered = compiler.compile(replace(whole, text=text), target, names)
        compilation = replace(numbered, log=compilation.log, text=text) if numbered.succeeded else compilation
    return replace(
        compilation, log=_PLACE.sub(lambda each: "{}({})".format(*flat.origin(int(each[1]))), compilation.log)
    )


def has_main(source: str) -> bool:
    return bool(re.search(r"\b(?:int|void)\s+main\s*+\(", only_code(source)))


def _trimmed(compiler: Compiler, program: Program, target: str, names: Sequence[str]) -> Compilation | None:
    """Drop at once the declarations and headers that device code cannot need, and then go on step by step."""
    host, dropped = HostCode(program.text), list[int]()
    if host.outline.lone_brace is not None:
        return None
    spare, needed = reach(host.outline, program.text, names)
    host.remove(spare)
    for number, line in enumerate(without_comments(program.text).split("\n"), start=1):
        if (include := INCLUDE.match(line)) and not _serves_the_device(include["name"], program, needed):
            host.drop_line(number)
            dropped += [number] * (include["opener"] == '"' and not _HOST_LIBRARY.search(line))
    found = _stepwise(compiler, program, target, names, host, None, is_whole=True)
    # A header that the compiler lacks may be the cause of the errors, and is then named after them.
    return replace(found, log=found.log + "".join(f"\n{SOURCE_NAME}({line}): {_LEFT_OUT}" for line in dropped))


def _serves_the_device(header: str, program: Program, needed: set[str]) -> bool:
    if header.startswith("thrust/"):
        return "thrust" in needed and header.removeprefix("thrust/") in _THRUST_ON_DEVICE
    return not _HOST_LIBRARY.search(f"<{header}>") and has_header(header, program.include_folders)


def _stepwise(
    compiler: Compiler,
    program: Program,
    target: str,
    names: Sequence[str],
    host: HostCode,
    first: Compilation | None,
    is_whole: bool,
) -> Compilation:
    """Take out whatever host code the compiler complains of, until it has no such complaint."""

    def attempt() -> Compilation:
        return replace(compiler.compile(replace(program, text=(text := host.text)), target, names), text=text)

    compilation, causes, headers = first or attempt(), dict[Declaration, str](), set[int]()
    lines, first = program.text.split("\n"), compilation
    if (
        host.outline.lone_brace is not None
        and not compilation.succeeded
        and (is_whole or "space annotations" in compilation.log)
    ):
        return replace(compilation, log=_lone_brace(host.outline))
    for _ in range(_MOST_PASSES):
        errors = [_Error(PurePath(each[1]).name, int(each[2]), each[0]) for each in _ERROR.finditer(compilation.log)]
        # A static_assert that could be evaluated, and is false, stops nvcc wherever it stands.
        own = {e.line: e.text for e in reversed(errors) if e.file == SOURCE_NAME and _FALSE_ASSERTION not in e.text}
        failed = {line for line in _failed_includes(host.text, errors) if is_whole or '"' not in lines[line - 1]}
        taken = [] if failed else host.take_out_at(own)
        if not (failed or taken):
            break
        for line in failed:
            host.drop_line(line)
        headers |= failed
        causes = {each: own[min(line for line in own if line in each.lines)] for each in taken} | causes
        compilation = attempt()
    if headers and not (is_whole or compilation.succeeded):
        return first  # with no host code in sight, the kernel may well need that header
    log = _without_noise(compilation.log, host.outline) if compilation.text else compilation.log
    needed = [error for each, error in causes.items() if _is_missed(each, host.names_in(each), log)]
    # One of the user's own may have held something that matters, such as a macro.
    doubtful = sorted(line for line in headers if '"' in lines[line - 1] or not (compilation.succeeded or needed))
    return replace(compilation, log="".join([*needed, log, *(f"\n{SOURCE_NAME}({n}): {_LEFT_OUT}" for n in doubtful)]))


def _failed_includes(text: str, errors: Sequence[_Error]) -> Iterator[int]:
    numbered = enumerate(without_comments(text).split("\n"), start=1)
    includes = {number: line for number, line in numbered if re.match(r"\s*+#\s*+include", line)}
    for error in errors:
        if error.file == SOURCE_NAME:
            lines = [error.line] if error.line in includes else []
        else:
            lines = [
                number for number, line in includes.items() if re.search(rf'[<"/]{re.escape(error.file)}[>"]', line)
            ]
            lines = lines or [number for number, line in includes.items() if _HOST_LIBRARY.search(line)]
        yield from lines


def _is_missed(declaration: Declaration, names: set[str], log: str) -> bool:
    """Whether the log shows that device code needs a declaration that was taken out."""
    deleted = map(int, re.findall(r"declared at line (\d+)[^\n]*deleted function", log))
    unknown = " ".join(
        re.findall(r'(?:(?<=identifier ")|(?<=has no member ")|(?<=constructor of "))\w+|(?<=namespace name\n).*', log)
    )
    return any(line in declaration.lines for line in deleted) or bool(names & set(re.findall(r"\w+", unknown)))


def _without_noise(log: str, outline: Outline) -> str:
    """Drop the warnings that what only the host used is unused."""

    def if_on_device(warning: re.Match[str]) -> str:
        return warning[0] * any(each.is_on_device and int(warning[1]) in each.lines for each in outline.declarations)

    return _UNUSED.sub(if_on_device, log)


def _lone_brace(outline: Outline) -> str:
    extra = "A } here closes nothing. Check the braces of this function.", outline.line_of(outline.lone_brace or 0)
    problem, line = unclosed_brace(outline.code) or extra
    return f"{SOURCE_NAME}({line}): error: {problem}\n"
