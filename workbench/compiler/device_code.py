"""Compiles what a source has for the device, leaving out any host code that is in the way."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from workbench.compiler.base import Compilation, Compiler
from workbench.compiler.diagnostics import SOURCE_NAME
from workbench.compiler.source.host_code import HostCode
from workbench.compiler.source.languages import other_language
from workbench.compiler.source.outline import Declaration, Outline
from workbench.compiler.source.text import without_comments
from workbench.compiler.syntax_errors import unclosed_brace
from workbench.core.job import Program

_ERROR = re.compile(r"^(.+?)\((\d+)\): (?:catastrophic )?error.*\n(?: .*\n)*", re.MULTILINE)
_UNUSED = re.compile(r"^.+?\((\d+)\): warning #(?:(?:177|550)-D|.*redeclared without __device__).*\n", re.MULTILINE)
_FALSE_ASSERTION = "error: static assertion failed"
_WHOLE_PROGRAM = re.compile(r"<<<|\bmain\s*+\(")
_HOST_LIBRARY = re.compile(r"<(?:thrust/|cu(?:blas|rand\.|fft|dnn|sparse|solver)|nccl|nvtx)")
# The compiler gives up at a missing header and after a hundred errors, and one removal can break another declaration.
_MOST_PASSES = 30


@dataclass(frozen=True)
class _Error:
    file: str
    line: int
    text: str


def compile_device_code(compiler: Compiler, program: Program, target: str, names: Sequence[str]) -> Compilation:
    compilation = compiler.compile(program, target, names)
    if compilation.succeeded or "__global__" not in program.text or other_language(program.text):
        return compilation
    host, causes, headers = HostCode(program.text), dict[Declaration, str](), set[int]()
    is_whole, lines, first = _WHOLE_PROGRAM.search(program.text), program.text.split("\n"), compilation
    if host.outline.lone_brace is not None and (is_whole or "space annotations" in compilation.log):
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
        text = host.text
        compilation = replace(compiler.compile(replace(program, text=text), target, names), text=text)
    if headers and not (is_whole or compilation.succeeded):
        return first  # with no host code in sight, the kernel may well need that header
    log = _without_noise(compilation.log, host.outline) if compilation.text else compilation.log
    needed = [error for each, error in causes.items() if _is_missed(each, host.names_in(each), log)]
    # One of the user's own may have held something that matters, such as a macro.
    doubtful = sorted(line for line in headers if '"' in lines[line - 1] or not (compilation.succeeded or needed))
    said = "warning: This header cannot be found or compiled here, so it is left out with the host code."
    return replace(compilation, log="".join([*needed, log, *(f"\n{SOURCE_NAME}({line}): {said}" for line in doubtful)]))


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
