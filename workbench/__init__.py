"""Kernel Workbench: edit, run and understand CUDA kernels, with a GPU or without one.

Only the names in `__all__` are public. Each is loaded when first used, so importing is quick.
"""

import importlib as _importlib
import sys as _sys
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _TYPE_CHECKING:
    from workbench import plots
    from workbench.model.finding import Finding
    from workbench.model.run import Run
    from workbench.ops.catalogue import operations
    from workbench.ops.operation import Launch, Operand, Operation, Parameter, Variant
    from workbench.ops.running import run
    from workbench.panels.explorer import explore
    from workbench.panels.gallery import bugs
    from workbench.panels.panel import panel
    from workbench.runner.launching import launch
    from workbench.runner.values import empty, view
    from workbench.studies.results import Results
    from workbench.studies.study import compare, sweep

__all__ = [
    "Finding", "Launch", "Operand", "Operation", "Parameter", "Results", "Run", "Variant",
    "bugs", "compare", "empty", "explore", "launch", "operations", "panel", "plots", "run", "sweep", "view",
]  # fmt: skip

_HOMES = {
    "Finding": "model.finding",
    "Launch": "ops.operation",
    "Operand": "ops.operation",
    "Operation": "ops.operation",
    "Parameter": "ops.operation",
    "Results": "studies.results",
    "Run": "model.run",
    "Variant": "ops.operation",
    "bugs": "panels.gallery",
    "compare": "studies.study",
    "empty": "runner.values",
    "explore": "panels.explorer",
    "launch": "runner.launching",
    "operations": "ops.catalogue",
    "panel": "panels.panel",
    "run": "ops.running",
    "sweep": "studies.study",
    "view": "runner.values",
}


def __getattr__(name: str) -> object:
    if name == "plots":
        return _importlib.import_module("workbench.plots")
    if name not in _HOMES:
        raise AttributeError(f"workbench has no {name!r}. It has {', '.join(__all__)}.")
    return getattr(_importlib.import_module(f"workbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext workbench`. Importing the package in IPython does the same."""
    from workbench.panels.notebook import register

    register(shell)


if "IPython" in _sys.modules and (_shell := _sys.modules["IPython"].get_ipython()):
    load_ipython_extension(_shell)
