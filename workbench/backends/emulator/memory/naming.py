"""What findings call a place in memory."""

import functools

from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.ptx.syntax import Variable
from workbench.compiler.layouts import Layout, Layouts
from workbench.compiler.mangling import variable_name
from workbench.core.card import EMULATED_TARGET
from workbench.core.job import Program

_SPACES = {"shared": "shared ", "const": "constant ", "param": "parameter "}


class Naming:
    def __init__(self, program: Program, kernel: str, variables: list[Variable]) -> None:
        self._program, self._kernel, self._variables = program, kernel, variables
        self._known: dict[Variable, Layout | None] = {}

    @functools.cached_property
    def _layouts(self) -> Layouts:
        """The variables' declared shapes. They cost a compile, so they wait until a finding needs them."""
        names = {variable_name(each.name) for each in self._variables}
        return Layouts(self._program, self._kernel, names, f"compute_{EMULATED_TARGET}")

    def layout(self, region: Region) -> Layout | None:
        if (variable := region.variable) is None:
            return Layout(region.itemsize, region.shape) if region.itemsize else None
        if variable not in self._known:
            self._known[variable] = self._layouts.of(variable_name(variable.name), variable.name, variable.nbytes)
        return self._known[variable]

    def element(self, region: Region, offset: int) -> str:
        """Name an element, as `w[785] (row 1, column 0)`, or a byte where the type is unknown."""
        name = _SPACES.get(region.space, "") + (variable_name(region.variable.name) if region.variable else region.name)
        layout = self.layout(region)
        if layout is None:
            return f"byte {offset} of {name}"
        index, remainder = divmod(offset, layout.itemsize)
        within = f" + {remainder} bytes" if remainder else ""
        if region.variable:
            return name + _subscripts(index, layout.shape) + within
        name += f"[{index}]{within}"
        if len(layout.shape) == 2 and layout.shape[1] and 0 <= offset < region.size:
            name += " (row {}, column {})".format(*divmod(index, layout.shape[1]))
        return name


def _subscripts(index: int, shape: tuple[int, ...]) -> str:
    if not shape and not index:
        return ""
    inner = ""
    for size in reversed(shape[1:]):
        index, last = divmod(index, size)
        inner = f"[{last}]{inner}"
    return f"[{index}]{inner}"
