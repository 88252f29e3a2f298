"""The CUDA in a file that was handed in. A notebook or a script is read, and never run."""

import ast
import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from workbench.compiler.source.reading import decoded
from workbench.compiler.source.text import declared_kernels
from workbench.course.exercises.answers import answer_in
from workbench.course.marking.handed_in import File
from workbench.system.limits import limits

_MOST_NOTEBOOK_BYTES = 64 << 20


class TooLarge(ValueError):
    pass


@dataclass(frozen=True)
class Listing:
    source: str
    label: str = ""
    """The name that a cell gives it, or the exercise of the panel that held it."""
    where: str = ""
    """Within its file."""
    is_from_a_panel: bool = False
    is_fragment: bool = False
    """Only running the notebook would give the whole of it."""

    @property
    def kernels(self) -> list[str]:
        return list(declared_kernels(self.source))


def listings_in(file: File) -> list[Listing]:
    """A source's whole text, or each kernel's in a notebook or a script, in order. Raises one of UNREADABLE."""
    most = _MOST_NOTEBOOK_BYTES if file.suffix == ".ipynb" else limits.source_bytes
    if len(raw := file.read(most + 1)) > most:
        raise TooLarge(f"is over {most:,} bytes")
    if file.suffix == ".py":
        return list(_in_python(decoded(raw), ""))
    if file.suffix != ".ipynb":
        return [Listing(decoded(raw))]
    try:
        cells = json.loads(raw)["cells"]
        return [each for at, cell in enumerate(cells, start=1) for each in _in_cell(cell, f"cell {at}")]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is not a notebook, or is cut short") from None


def _in_cell(cell: dict[str, Any], where: str) -> Iterator[Listing]:
    if cell["cell_type"] != "code":
        return
    text = "".join(cell["source"])
    first, _, body = text.lstrip().partition("\n")
    magic, *words = first.split() or [""]
    if magic == "%%kernel":
        defines = "".join(f"#define {word.replace('=', ' ', 1)}\n" for word in words if "=" in word)
        yield Listing(defines + body, next((word for word in words if "=" not in word), ""), where)
    elif not magic.startswith("%%") or magic in ("%%time", "%%timeit", "%%capture") or first.strip().endswith(".py"):
        yield from _in_python(text, where)
    elif "__global__" in body:  # %%writefile, %%cuda and their like
        yield Listing(
            body, PurePath(words[-1]).stem if words else "", where, is_fragment=bool({"-a", "--append"} & set(words))
        )
    for output in cell.get("outputs", ()):
        if answer := answer_in(output.get("data", {})):
            yield Listing(answer[1], answer[0], where, is_from_a_panel=True)


def _in_python(code: str, where: str) -> Iterator[Listing]:
    lines = (f"#{line}" if line.startswith(("%", "!")) else line for line in code.split("\n"))
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse("\n".join(lines))))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        nodes = []
    builders = (each for each in nodes if isinstance(each, ast.JoinedStr | ast.BinOp | ast.Attribute))
    parts = {part for each in builders for part in ast.iter_child_nodes(each)}
    for node in sorted((each for each in nodes if isinstance(each, ast.Constant)), key=lambda each: each.lineno):
        if isinstance(node.value, str) and declared_kernels(node.value):
            yield Listing(node.value, "", where or f"line {node.lineno}", is_fragment=node in parts)
