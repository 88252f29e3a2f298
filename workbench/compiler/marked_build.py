"""A second build of a kernel, with marks that show the faults which the ordinary one hides."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

from workbench.compiler.diagnostics import SOURCE_NAME
from workbench.compiler.kernel import Kernel, compile_source
from workbench.compiler.mangling import without_made_up_namespaces
from workbench.compiler.source.flattening import Origin, flattened
from workbench.compiler.source.marked_source import MarkedSource
from workbench.core.job import Program

_BLAMED_LINE = re.compile(r"\((\d+)\): error|:(\d+):\d+: (?:error|note)|at line (\d+)")
_MADE_UP_NAME = re.compile(r"(?<![\w$])_Z[\w$]*?(?:_GLOBAL__N|_INTERNAL_)[\w$]*")
_INDEX_CALL = re.compile(
    r"\{[^{}]*?st\.param\.\w+\s+\[[^\]]*\],\s*(?P<index>[^;]+);[^{}]*?__mark_indexI(?P<numbers>(?:L\w\d+E)+)"
    r"[^{}]*?ld\.param\.\w+\s+(?P<result>[^,]+),[^{}]*\}"
)
_FUNCTION_START, _REGISTER = re.compile(r"(?=\.entry |\.func )"), re.compile(r"%\w+")
_ATTEMPTS = 3


@dataclass(frozen=True)
class MarkedBuild:
    source: MarkedSource
    ptx: str
    """Its kernel and variables have the names that they have in the ordinary build."""


def marked_build(
    program: Program, kernel: Kernel, target: str, lines: Collection[Origin], barriers: Collection[Origin]
) -> MarkedBuild | None:
    """None if no mark falls in a function with one of these `lines`, or if the marked source does not compile.

    The marks are placed without knowing macros or types, so those on a line that the compiler rejects are left out.
    """
    flat = flattened(kernel.text, SOURCE_NAME, None, program.include_folders)
    source = MarkedSource(flat.numbered(flat.text) if flat.has_headers else kernel.text, barriers)
    if not source.concerns(lines):
        return None
    program = replace(program, symbols=(), has_host_code=program.has_host_code or kernel.text != program.text)
    blamed: set[int] = set()
    # Unnamed, all of a module's kernels share one build. A template has code only if it is named.
    name = kernel.name if "<" in kernel.name or _MADE_UP_NAME.match(kernel.entry) else None
    for _ in range(_ATTEMPTS):
        compilation = compile_source(replace(program, text=source.text(blamed)), target, name)
        if compilation.succeeded:
            if f".entry {kernel.entry}(" in (ptx := _named_as_in(kernel.ptx, compilation.ptx)):
                return MarkedBuild(source, "".join(map(_with_index_marks, _FUNCTION_START.split(ptx))))
            name = kernel.name
        elif (more := {int("".join(each)) for each in _BLAMED_LINE.findall(compilation.log)}) <= blamed:
            break
        else:
            blamed |= more
    return None


def _with_index_marks(function: str) -> str:
    """NVRTC keeps a call whose result is unused: that of an index which is surely in range, or of a dropped load."""
    mentions = Counter(_REGISTER.findall(function))

    def as_mark(call: re.Match[str]) -> str:
        numbers = ", ".join(re.findall(r"\d+", call["numbers"]))
        return f"__mark.index {call['result']}, {call['index']}, {numbers};" * (mentions[call["result"]] > 1)

    return _INDEX_CALL.sub(as_mark, function)


def _named_as_in(ordinary: str, ptx: str) -> str:
    names = {without_made_up_namespaces(each): each for each in set(_MADE_UP_NAME.findall(ordinary))}
    return _MADE_UP_NAME.sub(lambda each: names.get(without_made_up_namespaces(each[0]), each[0]), ptx)
