"""`%%kernel`: a cell of CUDA becomes something to launch."""

import builtins
import re
import shlex
from collections.abc import MutableMapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench.analysis import history
from workbench.analysis.estimates import estimate_of
from workbench.compiler.source.text import declared_kernels
from workbench.core.finding import Finding, Rejected, has_error
from workbench.core.job import Program
from workbench.ops.launching import launch
from workbench.ops.sources import make_program
from workbench.runner.capacity import too_long
from workbench.runner.host import Host
from workbench.runner.worker import SECONDS_TO_PREPARE
from workbench.runner.workspace import Workspace
from workbench.ui import cells


@dataclass(frozen=True, repr=False)
class CellKernel:
    """A cell's kernel. Call it with the keywords of `wb.launch`."""

    source: str
    _name: str
    _kernel: str | None
    _defines: dict[str, str]
    _cell: str | None = None

    def __call__(self, *values: Any, **options: Any) -> Any:
        # A kernel named sum or max has taken that name from Python, which never passes these.
        if options.keys().isdisjoint(("grid", "block", "args")) and hasattr(builtins, self._name):
            return getattr(builtins, self._name)(*values, **options)
        if values:
            raise TypeError(repr(self))
        defines = self._defines | (options.pop("defines", None) or {})
        run = launch(self.source, options.pop("kernel", self._kernel), defines=defines, **options)
        if not run.reason:
            arguments = [
                np.shape(after) if after is not None else repr(given)
                for given, after in zip(options.get("args", ()), run.arrays, strict=True)
            ]
            if run.device == "cpu":
                estimate_of(run)
            history.note(run, f"cells/{self._name}", repr(arguments))
        return run

    def launched_with(self) -> dict[str, Any]:
        """What its cell says of every launch, for a panel or the tuner."""
        return {"name": self._name if self._name.isascii() else None, "kernel": self._kernel, "defines": self._defines}

    def __repr__(self) -> str:
        return f"A CUDA kernel. Launch it as {self._name}(grid=…, block=…, args=[…])."


def source_of(cell: str, word: str = "%%kernel") -> str:
    """The cell after blank lines that stand for the magic's own and any above it, so that lines keep their numbers."""
    above, magic, _ = cells.running.text.partition(word)
    return "\n" * (1 + (above.count("\n") if magic and above.isspace() else 0)) + cell


def compile_cell(line: str, cell: str, namespace: MutableMapping[str, Any]) -> tuple[list[str], list[Finding]]:
    """The names that were bound, and what the compiler said.

    Whatever is wrong with a cell, its names are bound anew, so that a launch never runs its last good version.
    """
    source = source_of(cell)
    declared, words = declared_kernels(source), shlex.split(line)
    names = [word for word in words if "=" not in word]
    is_miswritten = len(names) > 1 or not all(name.isidentifier() for name in names)
    if is_miswritten or not (names or declared):
        _rebind_by_guess(namespace, source)
    if is_miswritten:
        raise ValueError("Write %%kernel, then at most one Python name, then any defines such as TILE=16.")
    defines = {name: value for name, _, value in (word.partition("=") for word in words if "=" in word)}
    program, names = make_program(source, defines), names or list(declared)
    for name in names:
        namespace[name] = CellKernel(source, name, name if name in declared else None, defines, cells.running.id)
    findings = _diagnosed(program)
    if not (names or has_error(findings)):
        findings.append(Finding("compile", "The cell has no kernel to take a name from. Mark one function __global__."))
    return names, findings


def _rebind_by_guess(namespace: MutableMapping[str, Any], source: str) -> None:
    """For a cell that gives no name, give its source to the kernels that it bound before, or seems to define."""
    functions = re.findall(r"\bvoid\s+(\w+)\s*\(", source)
    for name, each in list(namespace.items()):
        if isinstance(each, CellKernel) and (name in functions or (each._cell and each._cell == cells.running.id)):
            namespace[name] = replace(each, source=source)


def _diagnosed(program: Program) -> list[Finding]:
    if reason := too_long(program.text):
        return [Finding("compile", reason)]
    with Workspace("cpu") as workspace:
        try:
            return workspace.call(SECONDS_TO_PREPARE, Host.diagnose, program)
        except Rejected as rejection:
            return list(rejection.findings)
