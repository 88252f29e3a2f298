"""Kernel Workbench: edit, run and understand CUDA kernels, with a GPU or without one.

Only the names in `__all__` are public. Each is loaded when first used, so importing is quick.
"""

import importlib as _importlib
import sys as _sys
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _TYPE_CHECKING:
    from workbench import plots
    from workbench.course.answers import check
    from workbench.course.exercise import Exercise
    from workbench.model.finding import Finding
    from workbench.model.limits import limits
    from workbench.model.run import Run
    from workbench.networks.datasets import dataset
    from workbench.networks.layers import Conv2d, LeakyReLU, Linear, ReLU, Sigmoid, Softmax, Tanh
    from workbench.networks.report import NetworkRun
    from workbench.networks.sequential import Sequential
    from workbench.ops.catalogue import operations
    from workbench.ops.operation import Launch, Operand, Operation, Parameter, Variant
    from workbench.ops.running import run
    from workbench.panels.exercise_panel import exercise
    from workbench.panels.explorer import explore
    from workbench.panels.gallery import bugs
    from workbench.panels.network_panel import network_panel
    from workbench.panels.panel import panel
    from workbench.runner.launching import launch
    from workbench.runner.pool import device
    from workbench.runner.values import empty, view
    from workbench.studies.results import Results
    from workbench.studies.study import compare, sweep
    from workbench.studies.tuning.search import tune
    from workbench.studies.tuning.tuning import Tuning

__all__ = [
    "Conv2d", "Exercise", "Finding", "Launch", "LeakyReLU", "Linear", "NetworkRun", "Operand", "Operation",
    "Parameter", "ReLU", "Results", "Run", "Sequential", "Sigmoid", "Softmax", "Tanh", "Tuning", "Variant", "bugs",
    "check", "compare", "dataset", "device", "empty", "exercise", "explore", "launch", "limits", "network_panel",
    "operations", "panel", "plots", "run", "sweep", "tune", "view",
]  # fmt: skip

_HOMES = {
    "Conv2d": "networks.layers",
    "Exercise": "course.exercise",
    "Finding": "model.finding",
    "Launch": "ops.operation",
    "LeakyReLU": "networks.layers",
    "Linear": "networks.layers",
    "NetworkRun": "networks.report",
    "Operand": "ops.operation",
    "Operation": "ops.operation",
    "Parameter": "ops.operation",
    "ReLU": "networks.layers",
    "Results": "studies.results",
    "Run": "model.run",
    "Sequential": "networks.sequential",
    "Sigmoid": "networks.layers",
    "Softmax": "networks.layers",
    "Tanh": "networks.layers",
    "Tuning": "studies.tuning.tuning",
    "Variant": "ops.operation",
    "bugs": "panels.gallery",
    "check": "course.answers",
    "compare": "studies.study",
    "dataset": "networks.datasets",
    "device": "runner.pool",
    "empty": "runner.values",
    "exercise": "panels.exercise_panel",
    "explore": "panels.explorer",
    "launch": "runner.launching",
    "limits": "model.limits",
    "network_panel": "panels.network_panel",
    "operations": "ops.catalogue",
    "panel": "panels.panel",
    "run": "ops.running",
    "sweep": "studies.study",
    "tune": "studies.tuning.search",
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
