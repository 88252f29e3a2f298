"""Where a syntax error really is. The compiler names the place where it noticed, which is often later."""

import re

from workbench.compiler.source.outline import DIRECTIVE
from workbench.compiler.source.text import blanked, only_code, without_comments

SYNTAX_ERROR = re.compile('expected an? |missing closing quote|"#" not expected|comment unclosed')
"""After one of these the parser guesses, and what else it says is as likely false as true."""

_BAD_MACRO = re.compile(r"^[ \t]*+#[ \t]*+define[ \t]++(\w++)(?:[ \t]*+=|[ \t]++[\w.+\-*/ ]++;[ \t]*+$)", re.MULTILINE)
_OPEN_STRUCT = re.compile(r"\b(?:struct|class|union|enum)\b[^;(){}]*+\{(?:[^{}]|\{[^{}]*+\})*+\}\s*+\Z")


def placed(message: str, line: int, is_at_start: bool, source: str) -> tuple[str, int]:
    """A syntax error's message and line. `is_at_start` says that the compiler points at the line's first word."""
    code = without_comments(source)
    lines = DIRECTIVE.sub(blanked, code).split("\n")
    for macro in () if is_at_start else _BAD_MACRO.finditer(code):
        if re.search(rf"\b{macro[1]}\b", "".join(lines[line - 1 : line])):
            advice = f"A #define takes no = and no ;, which would be pasted into line {line} with {macro[1]}'s value."
            return advice, code.count("\n", 0, macro.start()) + 1
    if not (missing := re.fullmatch(r'expected a "([;)\]])"', message)):
        return message, line
    before = [number for number, text in enumerate(lines[: line - 1], start=1) if text.strip()]
    # After a struct with no ; the compiler reads on into the next function's heading.
    follows_a_struct = missing[1] == ";" and _OPEN_STRUCT.search("\n".join(lines[: line - 1]))
    if before and (is_at_start or follows_a_struct):
        doubt = "" if missing[1] == ";" else ", or else an operator or a comma"
        return f"A {missing[1]} is missing at the end of this line{doubt}.", before[-1]
    return f"{message}. Check this line's brackets, commas and semicolons.", line


def unclosed_brace(source: str) -> tuple[str, int] | None:
    """The { whose } is missing, if one is: the first that a } of less indentation closes, or else the last open."""
    opened: list[tuple[int, int]] = []
    suspects = []
    for number, text in enumerate(DIRECTIVE.sub(blanked, only_code(source)).expandtabs(4).split("\n"), start=1):
        indentation = len(text) - len(text.lstrip())
        for brace in re.findall("[{}]", text):
            if brace == "{":
                opened.append((number, indentation))
            elif opened and (partner := opened.pop())[1] > indentation:
                suspects.append(partner[0])
    if not opened:
        return None
    inner = [each for each in suspects if each > opened[-1][0]]
    return "A { here is never closed. Add its }.", inner[0] if inner else opened[-1][0]
