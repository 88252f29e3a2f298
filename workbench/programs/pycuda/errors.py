"""PyCUDA's exceptions, by its own names."""

import traceback
from collections.abc import Callable
from typing import Any

from workbench.backends import context
from workbench.programs.pycuda.places import label_of, own_traceback
from workbench.programs.session.calls import ERROR_STRINGS


class Error(Exception):
    __module__ = "pycuda._driver"

    def _render_traceback_(self) -> list[str]:
        """For IPython: the script's own lines. The findings follow in the cell's report."""
        frames = traceback.extract_tb(own_traceback(self))[1:]  # the first is IPython's
        places = [f"{label_of(each.filename)}, line {each.lineno}: {each.line}" for each in frames]
        return [*places, f"{type(self).__name__}: {self}"]


class LogicError(Error):
    __module__ = "pycuda._driver"


class LaunchError(Error):
    __module__ = "pycuda._driver"


class MemoryError(Error):
    __module__ = "pycuda._driver"


class RuntimeError(Error):
    __module__ = "pycuda._driver"


class CompileError(Error):
    __module__ = "pycuda.driver"

    def __init__(self, msg: str, stderr: str) -> None:
        super().__init__(f"{msg}\n{stderr}")
        self.msg, self.stdout, self.stderr, self.command_line = msg, "", stderr, list[str]()


class NotServed(AttributeError):
    """A script asks for a part of PyCUDA that is not here. The argument names it."""


def raised_for(routine: str, code: context.Error) -> Error:
    kinds = {"LaunchFailure": LaunchError, "LaunchOutOfResources": LaunchError, "LaunchTimeout": LaunchError}
    kind: type[Error] = MemoryError if code.name == "MemoryAllocation" else kinds.get(code.name, LogicError)
    return kind(f"{routine} failed: {ERROR_STRINGS[code]}")


def lacking(module: str) -> Callable[[str], Any]:
    """A module's `__getattr__`."""

    def attribute(name: str) -> Any:
        raise NotServed(f"pycuda.{module}.{name} is not served here. It needs the real PyCUDA.")

    return attribute
