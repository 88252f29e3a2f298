"""Rewrites what NVIDIA's compiler lets pass and clang refuses. Every line keeps its number."""

import re

from workbench.compiler.diagnostics import SOURCE_NAME

_SHARED_VARIABLE = re.compile(
    r"(?:static\s+)?__shared__\s+((?:alignas|__align__)\([^()]*\))?"
    r"([\w:\s]+(?:<[^;]*>)?[\w:]*)\s(\w+)((?:\[[^\]]+\])*)\s*;"
)
_UNCONSTRUCTED = r"auto& \3 = *[] { \1 __shared__ __workbench::__unconstructed<\2\4> \3; return &\3.__value; }();"
_INLINE_PTX = re.compile(r'\b(?:asm|__asm__)\b[\w\s]*\((?:[\s\\]*+"(?:\\.|[^"\\])*+")++(?=[\s\\]*+:)')
_UNROLL = re.compile(r'^\s*#\s*pragma\s+unroll\b.*|_Pragma\("unroll[^"]*"\)')


def as_clang_takes_it(text: str, log: str) -> str:
    """The text, changed only where the log complains."""
    lines = text.split("\n")

    def blamed(complaint: str) -> list[int]:
        numbers = map(int, re.findall(rf"{SOURCE_NAME}\((\d+)\): error: {complaint}", log))
        return [number - 1 for number in dict.fromkeys(numbers) if 0 < number <= len(lines)]

    # The constructor of a __shared__ variable, such as a cuda::barrier, is never run.
    for at in blamed("initializer not allowed for __shared__"):
        lines[at] = _SHARED_VARIABLE.sub(_UNCONSTRUCTED, lines[at])
    # A #pragma unroll that stands before no loop means nothing.
    for at in blamed("expected a for, while, or do-while loop"):
        above = next((each for each in range(at, -1, -1) if _UNROLL.search(lines[each])), at)
        lines[above] = _UNROLL.sub("", lines[above])
    text = "\n".join(lines)
    # Inline PTX may name a register as %laneid, where clang wants %%laneid.
    if "invalid % escape in inline assembly" in log:
        return _INLINE_PTX.sub(lambda each: re.sub(r"%%|%(?=[A-Za-z_])", "%%", each[0]), text)
    return text
