"""Names as their authors wrote them, from the names that the compiler gives to functions and variables."""

import re

_LENGTH = re.compile(r"L?(\d+)")
# Namespaces that the compiler adds. Their names may hold a hash and the id of the process that compiled.
_MADE_UP = ("_GLOBAL__N", "_INTERNAL_")


def function_name(mangled: str) -> str:
    """A function's name, with its namespaces."""
    parts, _ = _leading_names(mangled)
    return "::".join(part for part in parts if not part.startswith(_MADE_UP))


def variable_name(mangled: str) -> str:
    """A variable's name, without its namespaces or its function."""
    # The compiler splits a small array into variables that end in _$_0, _$_1 and so on.
    parts, rest = _leading_names(re.sub(r"_\$_\d+$", "", mangled))
    if parts and rest in ("", "E"):
        return parts[-1]
    # An E closes the function's types. A number after the name tells its variables of one name apart.
    for length in re.finditer(r"E(\d+)", rest):
        end = length.end() + int(length[1])
        if end <= len(rest) and re.fullmatch(r"E?|_+\d+_?", rest[end:]):
            return rest[length.end() : end]
    return mangled


def without_made_up_namespaces(mangled: str) -> str:
    """Drop the compiler's own namespaces, on which two compiles of one source disagree."""
    while length := re.search(rf"\d\d(?={'|'.join(_MADE_UP)})", mangled):
        mangled = mangled[: length.start()] + mangled[length.end() + int(length[0]) :]
    return mangled


def _leading_names(mangled: str) -> tuple[list[str], str]:
    """The namespaces and the name that it starts with, each written after its length, and what follows them."""
    start = re.match(r"_Z+(NK?)?", mangled)
    if not start:
        return [mangled], ""
    parts, position = [], start.end()
    while length := _LENGTH.match(mangled, position):
        position = length.end() + int(length[1])
        parts.append(mangled[length.end() : position])
        if not start[1]:
            break
    return parts, mangled[position:]
