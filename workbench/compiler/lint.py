"""Warnings about code that compiles without a word, and hardly ever does what its author meant."""

import re
from collections.abc import Collection, Iterator

from workbench.compiler.mangling import variable_name
from workbench.compiler.source.text import only_code, split_arguments
from workbench.core.finding import Finding

_MOST_PRINTED = 32
_BRACKETED = r"\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)"
_SLIPS = {
    rf"\b(?:if|for)\s*+{_BRACKETED}[ \t]*+;\s*+\{{": "The ; ends this statement, so the block after it just runs once.",
    r"\bif\s*+\(\s*+\w++\s*+=(?!=)": "= assigns. To compare, write ==.",
    r"\bif\s*+\(\s*+\w++\s*+<=?\s*+\w++\s*+<=?\s*+\w++\s*+\)": (
        "C++ compares the first result, 0 or 1, with the last value. Write two comparisons, joined by &&."
    ),
}


def source_warnings(source: str) -> Iterator[Finding]:
    code = only_code(source)
    if re.search(r"(?m)^#line ", code):
        return  # its lines are of several files
    for pattern, message in _SLIPS.items():
        yield from (_warning(message, code, each) for each in re.finditer(pattern, code))
    for call in re.finditer(r"\bprintf\s*+\(", code):
        # Here < and > are comparisons, not a template's brackets.
        arguments = re.sub("[<>]", " ", code[call.end() :].partition(";")[0])
        if (count := len(list(split_arguments(arguments, 0))) - 1) > _MOST_PRINTED:
            message = f"A GPU's printf takes {_MOST_PRINTED} values, and this has {count}. Split it in two."
            yield _warning(message, code, call)


def variable_warnings(source: str, ptx: str, entry: str, given: Collection[str]) -> Iterator[Finding]:
    """Warn of a kernel's variables. `given` has those that the launch sets, as the module spells them."""
    body, code = ptx.partition(f".entry {entry}(")[2].partition("\n}")[0], only_code(source)

    def used(declaration: str) -> list[str]:
        names = re.findall(declaration, ptx)
        return [each for each in names if each not in given and re.search(rf"(?<![\w$]){re.escape(each)}\b", body)]

    dynamic = list(dict.fromkeys(map(variable_name, used(r"\.extern \.shared .*? ([\w$]+)\[\];"))))
    if len(dynamic) > 1:
        message = (
            f"{' and '.join(dynamic)} start at the same address, as all extern __shared__ arrays do. "
            "Declare one, and point the others into it."
        )
        yield _warning(message, code, re.search(rf"__shared__[^;]*\b{re.escape(dynamic[1])}\b", code))
    for name in map(variable_name, used(r"\.const \.align .*? ([\w$]+)(?:\[\d+\])?;")):
        # PTX also leaves out an initialiser that is all zeros.
        if declared := re.search(rf"__constant__[^;]*\b{re.escape(name)}\b\s*+(?:\[[^\]]*+\]\s*+)*+[,;]", code):
            advice = f' Or set it with symbols={{"{name}": …}}.'
            message = f"{name} is __constant__ and was never set, so it holds zeros. Give it a value here."
            yield _warning(message, code, declared, advice)


def _warning(message: str, code: str, place: re.Match[str] | None, for_caller: str = "") -> Finding:
    line = code.count("\n", 0, place.start()) + 1 if place else None
    return Finding("compile", message + for_caller, "warning", line, _for_caller=for_caller)
