"""What can be read from CUDA source without compiling it."""

import functools
import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from workbench.compiler.source.reading import read_source
from workbench.core.typography import COMMENT_OR_LITERAL, as_typed
from workbench.system.folders import KERNELS, is_file

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)
_CALL_LIKE = re.compile(r"\b(\w++)\s*+\(")
_ATTRIBUTES = {"__launch_bounds__", "__attribute__", "__maxnreg__", "__cluster_dims__", "__declspec"}
_TYPE_WORDS = {
    "const",
    "volatile",
    "__restrict__",
    "__restrict",
    "unsigned",
    "signed",
    "int",
    "long",
    "char",
    "short",
    "float",
    "double",
    "bool",
}


def blanked(match: re.Match[str]) -> str:
    """Spaces as long as the match, with its line breaks."""
    return re.sub(r"[^\n]", " ", match[0])


@functools.lru_cache(32)
def without_comments(text: str) -> str:
    return COMMENT_OR_LITERAL.sub(lambda each: blanked(each) if each[0][0] == "/" else each[0], text)


@functools.lru_cache(32)
def only_code(text: str) -> str:
    """The text with its comments and strings blanked."""
    return COMMENT_OR_LITERAL.sub(blanked, text)


def included_files(text: str, own_folders: Sequence[Path] = ()) -> dict[Path, str]:
    """The headers, ours and the user's, that the text includes, directly or not, with their contents."""
    found: dict[Path, str] = {}
    folders = (*own_folders, KERNELS)
    pending: list[tuple[str, Sequence[Path]]] = [(text, folders)]
    while pending:
        including, places = pending.pop()
        for name in _INCLUDE.findall(without_comments(including)):
            path = _locate(name, places)
            if path and path not in found:
                found[path] = as_typed(read_source(path))
                pending.append((found[path], [path.parent, *folders]))
    return found


def with_headers(text: str, own_folders: Sequence[Path]) -> str:
    """The text after all its headers: for searching, not for compiling."""
    return "\n".join([*included_files(text, own_folders).values(), text])


def self_contained(text: str, own_folders: Sequence[Path]) -> str:
    """The text with the headers of `included_files` written into it. Its own lines keep their numbers."""
    seen: set[Path] = set()

    def expanded(including: str, places: Sequence[Path]) -> str:
        lines = including.splitlines()
        for number, code in enumerate(without_comments(including).splitlines()):
            if (match := _INCLUDE.match(code)) and (path := _locate(match[1], places)):
                contents = as_typed(read_source(path))
                if path in seen:
                    lines[number] = ""
                    continue
                seen.add(path)
                inner = expanded(contents.replace("#pragma once", ""), [path.parent, *own_folders, KERNELS])
                lines[number] = f"{inner}\n#line {number + 2}"
        return "\n".join(lines)

    return expanded(text, [*own_folders, KERNELS])


def instantiations(kernels: Iterable[str]) -> str:
    """Text to append for nvcc, which emits a template's code only where something refers to it."""
    instances = sorted({name for name in kernels if "<" in name})
    return "".join(f"\nauto* __workbench_instance{number} = &{name};" for number, name in enumerate(instances))


def without_instantiations(text: str) -> tuple[str, list[str]]:
    """The text less such lines, which NVRTC takes for host variables, and the kernels that they name."""
    line = re.compile(r"^auto\* \w+ = &(\w[\w:]*<.*>);$", re.MULTILINE)
    return line.sub("", text), line.findall(text)


def _locate(name: str, places: Sequence[Path]) -> Path | None:
    return next(((place / name).resolve() for place in places if is_file(place / name)), None)


def code_digest(text: str) -> str:
    """Identifies the code of a source and its headers, whatever their comments and spacing."""
    parts = [text, *included_files(text).values()]
    code = " ".join(word for part in parts for word in without_comments(part).split())
    return hashlib.sha256(code.encode()).hexdigest()[:16]


@functools.lru_cache(32)
def declared_kernels(text: str) -> Mapping[str, list[str | None]]:
    """Each kernel's name and its parameters' names. Kernels made by macros are missed."""
    kernels: dict[str, list[str | None]] = {}
    for code in re.split(r"\b__global__\b", only_code(as_typed(text)))[1:]:
        position = 0
        while call := _CALL_LIKE.search(code, position):
            *parameters, last = list(split_arguments(code, call.end())) or [("", len(code))]
            position = last[1]
            if call[1] not in _ATTRIBUTES:
                texts = [piece for piece, _ in (*parameters, last) if piece.strip() not in ("", "void")]
                names = [parameter_name(piece) for piece in texts]
                # A prototype need not name them.
                kernels[call[1]] = names if all(names) else kernels.get(call[1], names)
                break
    return kernels


def split_arguments(code: str, start: int) -> Iterator[tuple[str, int]]:
    """The comma-separated pieces up to the bracket that closes at or after `start`, with their ends."""
    depth = angles = 0
    for position in range(start, len(code)):
        character = code[position]
        if depth == 0 and (character == ")" or (character == "," and angles <= 0)):
            yield code[start:position], position + 1
            if character == ")":
                return
            start = position + 1
        depth += (character in "([") - (character in ")]")
        angles += (character == "<") - (character == ">")


def parameter_name(declaration: str) -> str | None:
    if inner := re.search(r"\(\s*\*[\s\w]*?(\w+)\s*\)", declaration):
        return inner[1]
    bare = re.sub(r"\[.*\]|=.*", "", declaration, flags=re.DOTALL).strip()
    named = re.search(r"[\s*&>](\w+)$", bare)
    return named[1] if named and named[1] not in _TYPE_WORDS else None
