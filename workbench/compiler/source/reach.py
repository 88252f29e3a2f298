"""Which of a whole program's declarations its device code can need, judged by the names that each mentions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from workbench.compiler.source.outline import DIRECTIVE, Declaration, Outline
from workbench.compiler.source.text import only_code

_WORD = re.compile(r"[A-Za-z_]\w*")
_DEFINE = re.compile(r"\s*#\s*define\s+(\w+)(.*)", re.DOTALL)
_DECORATION = re.compile(
    r"template\s*<(?:[^<>]|<[^<>]*>)*+>|\b(?:__align__|alignas|__attribute__|__declspec)\s*\((?:[^()]|\([^()]*\))*+\)"
)
_TYPE = re.compile(r"(?:(?:typedef|static|const)\s+)*(?:struct|class|union|enum(?:\s+class)?)\b\s*(\w*)[^(]*$")
_ALWAYS = re.compile(r"static_assert|using\s+namespace|namespace\b|[^=]*\boperator\b")


def reach(outline: Outline, text: str, wanted: Iterable[str]) -> tuple[list[Declaration], set[str]]:
    """The declarations that are not needed, and every name that is. `wanted` are expressions that must compile."""
    macros, mentions = defaultdict[str, set[str]](set), defaultdict[str, list[Declaration]](list)
    for directive in DIRECTIVE.finditer(only_code(text)):
        if define := _DEFINE.match(directive[0]):
            macros[define[1]].update(_WORD.findall(define[2]))
    pending, spare = [word for each in wanted for word in _WORD.findall(each)], {}
    for each in _outside_functions(outline.declarations):
        code = outline.code[each.start : each.end]
        # Thrust's functors are marked for the device, and run on the host.
        is_root = each.is_on_device and ("__global__" in code or "thrust" not in code)
        names = set() if is_root else _declared(each.head, code)
        if names and names.isdisjoint(macros):
            spare[each] = code
            for name in names:
                mentions[name].append(each)
        else:
            pending += _WORD.findall(code)
    needed: set[str] = set()
    while pending:
        if (name := pending.pop()) not in needed:
            needed.add(name)
            pending += [
                *macros[name],
                *(word for each in mentions[name] for word in _WORD.findall(spare.pop(each, ""))),
            ]
    return list(spare), needed


def _outside_functions(declarations: Iterable[Declaration]) -> Iterator[Declaration]:
    for each in declarations:
        yield from _outside_functions(each.inner) if each.is_namespace else [each]


def _declared(head: str, code: str) -> set[str]:
    """The names that it may declare. None where that cannot be told, or it has an effect without one."""
    head = _DECORATION.sub(" ", head).strip()
    if _ALWAYS.match(head):
        return {"ostream"} if "ostream" in head else set()
    if kind := _TYPE.match(head):
        has_body = "{" in code and "enum" not in head
        return {kind[1], *_WORD.findall(code.rpartition("}")[2] if has_body else code)} - {""}
    if pointer := re.match(r"[^(=]*\(\s*[*&]\s*(\w+)", head):
        return {pointer[1]}
    before = head.partition("(")[0]
    if "(" in head and "=" not in before:
        return set(re.findall(r"(\w+)\s*(?:<[^()]*>\s*)?$", before)) - {"decltype"}
    return set(re.findall(r"\b([A-Za-z_]\w*+)\s*+[\[=,;{]", code))
