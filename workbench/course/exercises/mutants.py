"""Small mistakes, made one at a time in a solution. An exercise that gives one full marks may have a gap."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from workbench.compiler.source.text import blanked, only_code, split_arguments

_OPERAND_ENDS = r"(?<=[\w)\]] )|(?<=[\w)\]])"
_SWAPS = {
    "bound": {
        r"(?<![<-])<(?![<=])": ["<=", "+ 1 <"],
        r"(?<!<)<=": ["<"],
        r"(?<![>-])>(?![>=])": [">="],
        r"(?<!>)>=": [">"],
        "==": ["!=", "<="],
        "!=": ["=="],
    },
    "operator": {
        rf"(?:{_OPERAND_ENDS})(?<!\de)\+(?![+=])": ["-"],
        rf"(?:{_OPERAND_ENDS})(?<!\de)-(?![-=>])": ["+"],
        rf"(?:{_OPERAND_ENDS})\*(?!=)": ["+"],
        r"/(?!=)": ["*", "%"],
        "%": ["/"],
        r"\+=": ["=", "-="],
        "<<(?!<)": [">>"],
        "(?<!>)>>(?!>)": ["<<"],
        "&&": ["||"],
        r"\|\|": ["&&"],
        r"(?:(?<=\b)|(?<=\bf))max(?=f?\()": ["min"],
        r"(?:(?<=\b)|(?<=\bf))min(?=f?\()": ["max"],
        r"(?<=Idx\.|Dim\.)x": ["y"],
        r"(?<=Idx\.|Dim\.)y": ["x"],
    },
    "barrier": {r"\b__(?:syncthreads|syncwarp|threadfence\w*)\([^()]*\)": [""]},
    "starting value": {
        r"-\s*(?:INFINITY|FLT_MAX|INT_MAX)\b|\bINT_MIN\b": ["0", "-250", "-1e30f"],
        r"(?<![\w-])(?:INFINITY|FLT_MAX|INT_MAX)\b": ["0", "250", "1e30f"],
        r"(?<![\w.])0\.0*f?(?![\w.])": ["1.0f", "1e-3f"],
    },
}
_NARROWER = {"int": ["short", "float"], "unsigned": ["unsigned short"], "float": ["int"], "double": ["float"]}
_DECLARATION = re.compile(rf"(?P<shared>__shared__\s+)?\b(?P<type>{'|'.join(_NARROWER)})\s+\w+\s*(?P<rest>[=\[][^;]*);")
_ANGLES = re.compile(r"(?:_cast|\btemplate)\s*<[^<>]*>")
_DIRECTIVE = re.compile(r"^[ \t]*#(?![ \t]*define).*", re.MULTILINE)
_POINTER = re.compile(r"\b(?:void|char|short|int|long|unsigned|float|double|half|auto)\d?\s*\*")

Edit = tuple[str, int, int, str]


@dataclass(frozen=True)
class Mutant:
    kind: str
    line: int
    changed: str
    """The line as it now reads."""
    source: str


def mutants_of(source: str) -> list[Mutant]:
    code = only_code(source)
    for pattern in (_DIRECTIVE, _ANGLES, _POINTER):
        code = pattern.sub(blanked, code)
    found: dict[str, Mutant] = {}
    for kind, start, end, text in sorted(_edits(code, source), key=lambda each: each[1]):
        mutated, line = source[:start] + text + source[end:], source.count("\n", 0, start) + 1
        found.setdefault(mutated, Mutant(kind, line, only_code(mutated).split("\n")[line - 1].strip(), mutated))
    return [each for text, each in found.items() if text != source]


def _edits(code: str, source: str) -> Iterator[Edit]:
    for kind, swaps in _SWAPS.items():
        for pattern, texts in swaps.items():
            yield from ((kind, *each.span(), text) for each in re.finditer(pattern, code) for text in texts)
    for each in re.finditer(r"(?<![\w.])\d+(?![\w.])", code):
        kind = "starting value" if re.search(r"\w\s*=\s*$", code[: each.start()][-20:]) else "bound"
        number = int(each[0])
        yield from ((kind, *each.span(), text) for text in (str(number - 1) if number else "(-1)", str(number + 1)))
    for each in _DECLARATION.finditer(code):
        # Data, and not indices, which are right for as long as the sizes fit them.
        if each["shared"] or "[" in each["rest"] or each["type"] in ("float", "double"):
            yield from (("type", *each.span("type"), text) for text in _NARROWER[each["type"]])
    for each in re.finditer(r"\batomicAdd\s*\(", code):
        if len(pieces := list(split_arguments(code, each.end()))) == 2:
            (_, comma), (_, end) = pieces
            yield "barrier", each.start(), end, f"*({source[each.end() : comma - 1]}) +={source[comma : end - 1]}"
    yield from _guards(code)


def _guards(code: str) -> Iterator[Edit]:
    """Each condition, and each of its terms, as always true and as always false."""
    spans = [
        (each.end(), end - 1)
        for each in re.finditer(r"\bif\s*\(", code)
        for _, end in list(split_arguments(code, each.end()))[-1:]
    ]
    spans += [each.span(1) for each in re.finditer(r"(?:[^=!<>]=|\(|\breturn)\s*((?:[^=;?(]|[=!<>]=)+?)\s*\?", code)]
    for start, end in spans:
        cuts = [each.span() for each in re.finditer(r"\s*(?:&&|\|\|)\s*", code[start:end])]
        starts, ends = [0, *(after for _, after in cuts)], [*(before for before, _ in cuts), end - start]
        for first, last in {(0, end - start): None, **dict.fromkeys(zip(starts, ends, strict=True))}:
            yield from (("guard", start + first, start + last, text) for text in ("true", "false"))
