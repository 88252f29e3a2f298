"""Kernel Workbench: edit, run and understand CUDA kernels, with a GPU or without one.

The public names are those of `__init__.pyi`. Each is loaded when first used, so importing is quick.
"""

import sys as _sys

import lazy_loader as _lazy_loader

_load, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"workbench has no {name!r}. It has {', '.join(__all__)}.")
    return _load(name)


def load_ipython_extension(shell: object) -> None:
    """Register the magics, for `%load_ext workbench`. Importing the package in IPython does the same."""
    from workbench.ui.notebook import register

    register(shell)


if "IPython" in _sys.modules and (_shell := _sys.modules["IPython"].get_ipython()):
    load_ipython_extension(_shell)
