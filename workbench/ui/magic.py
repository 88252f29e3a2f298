"""`%%kernel`: a cell of CUDA becomes something to launch."""

import shlex
from collections.abc import MutableMapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.analysis import history
from workbench.compiler.source.text import declared_kernels
from workbench.core.finding import Finding, Rejected
from workbench.core.result import Run
from workbench.ops.launching import launch
from workbench.ops.sources import make_program
from workbench.runner.capacity import too_long
from workbench.runner.host import Host
from workbench.runner.worker import SECONDS_TO_PREPARE
from workbench.runner.workspace import Workspace


@dataclass(frozen=True, repr=False)
class CellKernel:
    """A cell's kernel. Call it with the keywords of `wb.launch`."""

    source: str
    _name: str
    _kernel: str | None
    _defines: dict[str, str]

    def __call__(self, **options: Any) -> Run:
        defines = self._defines | (options.pop("defines", None) or {})
        run = launch(self.source, options.pop("kernel", self._kernel), defines=defines, **options)
        if not run.reason:
            arguments = [
                np.shape(after) if after is not None else repr(given)
                for given, after in zip(options.get("args", ()), run.arrays, strict=True)
            ]
            history.note(run, f"cells/{self._name}", repr(arguments))
        return run

    def __repr__(self) -> str:
        return f"A CUDA kernel. Launch it as {self._name}(grid=…, block=…, args=[…])."


def compile_cell(line: str, cell: str, namespace: MutableMapping[str, Any]) -> tuple[list[str], list[Finding]]:
    """The names that were bound, and what the compiler said.

    A cell that does not compile is bound too, so that launching it fails instead of running its last good version.
    """
    words = shlex.split(line)
    names = [word for word in words if "=" not in word]
    if len(names) > 1 or not all(name.isidentifier() for name in names):
        raise ValueError("Write %%kernel, then at most one Python name, then any defines such as TILE=16.")
    defines = {name: value for name, _, value in (word.partition("=") for word in words if "=" in word)}
    # The blank line stands for the magic's own, so that findings have the cell's line numbers.
    source = f"\n{cell}"
    program, declared = make_program(source, defines), declared_kernels(source)
    if not (names := names or list(declared)):
        raise ValueError("The cell has no __global__ function to take a name from.")
    for name in names:
        namespace[name] = CellKernel(source, name, name if name in declared else None, defines)
    if reason := too_long(source):
        return names, [Finding("compile", reason)]
    with Workspace("cpu") as workspace:
        try:
            return names, workspace.call(SECONDS_TO_PREPARE, Host.diagnose, program)
        except Rejected as rejection:
            return names, list(rejection.findings)
