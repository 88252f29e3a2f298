"""Keeps an answer from pulling in files other than CUDA's headers and those of kernels/common."""

import functools
import re
from pathlib import Path

from workbench.compiler.front_end import front_end
from workbench.compiler.source.text import included_files
from workbench.core.result import Run, evidence
from workbench.core.typography import as_typed
from workbench.system.folders import KERNELS, is_file

_REFUSAL = "error an answer may include only the CUDA headers and those in common/ "
# Compilers join a line that ends in a backslash to the next, even in the middle of a word.
_JOINS = r"(?:\\[^\S\n]*\n)*+"


def _spelled(word: str) -> str:
    return _JOINS.join(map(re.escape, word))


_GAP = r"(?:\\[^\S\n]*\n|[^!-~\n])*+"
# A comment there could hide any of the others.
_READS_A_FILE = "|".join(map(_spelled, ("include", "import", "embed", "/*")))
_DIRECTIVE = re.compile(rf"(?:#|{_spelled('%:')})(?={_GAP}(?:{_READS_A_FILE}))")
_PLAIN = re.compile(r'[ \t]*include[ \t]*(?:<([\w./+-]+)>|"([\w./+-]+)")', re.ASCII)


def confined(source: str) -> str:
    """Turn every directive that reads a file which is not allowed into an #error on its line."""
    text = as_typed(source)

    def checked(directive: re.Match[str]) -> str:
        plain = _PLAIN.match(text, directive.end())
        return directive[0] + ("" if plain and _is_allowed(plain[1] or plain[2]) else _REFUSAL)

    return _DIRECTIVE.sub(checked, text)


def _is_allowed(name: str) -> bool:
    if name.startswith("/") or ".." in name or name.lower().endswith(".cu"):
        return False
    return not is_file(KERNELS / name) or bool(re.fullmatch(r"common/\w+\.cuh", name))


@functools.cache
def _included_by_ours() -> tuple[Path, ...]:
    """Whatever the headers of kernels/common include."""
    return tuple(included_files("".join(f'#include "common/{each.name}"\n' for each in KERNELS.glob("common/*.cuh"))))


def foreign_file(run: Run) -> str | None:
    """A forbidden file that the compiled code came from. Some headers include whatever a macro names."""
    allowed = [Path(each).resolve() for each in front_end().include_folders()] + [
        KERNELS / "common",
        *_included_by_ours(),
    ]
    paths = (Path(each).resolve() for each in evidence(run).files if Path(each).is_absolute() and is_file(Path(each)))
    return next((each.name for each in paths if not any(map(each.is_relative_to, allowed))), None)
