"""The launch that a challenge's answer chooses, in comments such as `// grid = ceil(n / block.x)`.

Being comments, they travel in the one file that is handed in, and that file stays CUDA.
"""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace

from workbench.compiler.source.text import without_comments
from workbench.core.finding import Finding, Rejected
from workbench.core.operation import Launch, Values
from workbench.core.typography import as_typed
from workbench.ops.editing.formulas import Dim, dim_of, whole_value
from workbench.ops.values import dim3

_SETTING = re.compile(r"\s*//\s*(block|grid|shared)\s*=(.*)", re.IGNORECASE)
_MACRO = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+(.+)", re.MULTILINE)
_CONSTANTS = re.compile(r"\bconst(?:expr)?\s+(?:unsigned\s+)?(?:int|unsigned|size_t)\s+([^;]+);")


def chosen_launch(answer: str, usual: Launch, sizes: Values) -> Launch:
    """The usual launch, with what the answer sets in its place. Raises Rejected, with the line at fault."""
    lines: dict[str, tuple[int, str]] = {}
    for number, text in enumerate(as_typed(answer).split("\n"), start=1):
        if setting := _SETTING.match(text):
            if (name := setting[1].lower()) in lines:
                raise Rejected(Finding("launch", f"{name} is set twice, first on line {lines[name][0]}.", line=number))
            lines[name] = number, setting[2].partition("//")[0].strip()
    known = {**_constants(answer), **sizes, "block": Dim(dim3("block", usual.block))}
    launch = usual
    for name in filter(lines.__contains__, ("block", "grid", "shared")):
        number, formula = lines[name]
        try:
            if name == "shared":
                launch = replace(launch, shared=whole_value(name, formula, known))
                continue
            known[name] = dim = dim_of(name, formula, known)
            if not dim:
                raise ValueError(f"{formula} gives an empty {name}. Round up, as in ceil(n / block.x).")
        except ValueError as error:
            raise Rejected(Finding("launch", f"This comment sets the launch's {name}. {error}", line=number)) from None
        launch = replace(launch, block=dim.sizes) if name == "block" else replace(launch, grid=dim.sizes, threads=None)
    return launch


@contextlib.contextmanager
def launch_rejections() -> Iterator[None]:
    """Let `chosen_launch`'s Rejected out as itself. A job's builder wraps it, as the fault of an operation's author."""
    try:
        yield
    except ValueError as error:
        if isinstance(error.__cause__, Rejected):
            raise error.__cause__ from None
        raise


def _constants(answer: str) -> dict[str, int]:
    """Its macros and constants that are whole numbers, so that a tile's side need be written only once."""
    code, found = without_comments(as_typed(answer)), dict[str, int]()
    definitions = [(each.start(), each[1], each[2]) for each in _MACRO.finditer(code)]
    for each in _CONSTANTS.finditer(code):
        definitions += [(each.start(), name, text) for name, text in re.findall(r"(\w+)\s*=([^,]+)", each[1])]
    for _, name, formula in sorted(definitions, key=lambda each: each[0]):
        with contextlib.suppress(ValueError):
            found.setdefault(name, whole_value(name, formula, found))
    return found
