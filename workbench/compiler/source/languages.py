"""Names what was pasted, where a source that does not compile is not CUDA at all."""

import re

from workbench.compiler.source.text import without_comments
from workbench.core.finding import Finding

_SIGNS = {
    r"\b__kernel\s+void\b|\bget_(?:global|local|group)_id\s*\(": (
        "This is OpenCL, not CUDA. Write __global__ for __kernel, drop __global from the pointers, and use "
        "blockIdx.x * blockDim.x + threadIdx.x for get_global_id(0)."
    ),
    r"^[ \t]*+(?:def \w++\(|import \w[^;\n]*+$|from [\w.]++ import |@[\w.]*jit\b)|\b(?:SourceModule|RawKernel)\(": (
        "This is Python, not CUDA. Give only the kernel: the C++ from __global__ to its closing brace."
    ),
    r"\A\s*+%%?[a-z]": "This line is a notebook's magic, not CUDA. Remove it.",
    r"\A[^\n;{}#]*\.cuh?\s*\Z": "This is a file's name, not CUDA. Read the file, and give its text.",
    r"(?<![\w*])(?!__global__\s)[_*]{0,3}[Gg]lobal[_*]{0,3}\s++void\b": (
        "__global__ has two underscores on each side, and no capitals."
    ),
    r"\x1b\[": "This line has a terminal's colour codes in it. Copy the text from the file itself.",
    r"^[ \t]*+```": "This line is a fence of Markdown, not CUDA. Remove it, and its partner at the end.",
}


def other_language(source: str) -> Finding | None:
    code = without_comments(source)
    for pattern, message in _SIGNS.items():
        if sign := re.search(pattern, code, re.MULTILINE):
            return Finding(
                "compile", message, line=code.count("\n", 0, sign.start() + len(sign[0]) - len(sign[0].lstrip())) + 1
            )
    return None
