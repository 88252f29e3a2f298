"""Where one element's value came from, as users hold it."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from workbench.core.job import Array, Dim3, Launch, unflattened
from workbench.core.provenance import Provenance


@dataclass(frozen=True)
class Write:
    kernel: str
    line: int | None
    block: Dim3
    thread: Dim3
    value: Any
    """The element just after it."""


@dataclass(frozen=True, slots=True)
class Read:
    buffer: str
    index: int
    """Flat."""
    line: int | None


@dataclass(frozen=True)
class Dependence:
    """The inputs that the reference's element depends on, held against those that reached the kernel's. By buffer."""

    missed: dict[str, Array] = field(default_factory=dict)
    stray: dict[str, Array] = field(default_factory=dict)
    """Those that reached a wrong element, though they make no difference to the reference."""
    notes: Sequence[str] = ()
    repeated: dict[str, Array] = field(default_factory=dict)
    """Those that were counted more often than their fellows, where that accounts for the wrong value."""
    is_rounding: bool = False


@dataclass(frozen=True, eq=False)
class Element:
    """An element of a run's array, and all that is known of it. Buffers go by the job's names."""

    buffer: str
    index: int
    value: Any
    expected: Any
    is_wrong: bool
    provenance: Provenance
    launches: Sequence[Launch]
    labels: Mapping[str, str]
    """What the user calls each buffer."""
    shapes: Mapping[str, tuple[int, ...]]
    source: str
    dependence: Callable[[], Dependence | None]
    """Found when first asked for, since it runs the reference many times."""
    notes: Sequence[str] = ()

    def write(self, position: int) -> Write:
        (at, block, thread), value = self.provenance.writes[position].item(), self.provenance.values[position]
        instruction = self.provenance.instructions[at]
        launch = self.launches[instruction.launch]
        place = unflattened(block, launch.grid), unflattened(thread, launch.block)
        return Write(str(launch.kernel), instruction.line, *place, value.tolist())


@dataclass(frozen=True, eq=False, repr=False)
class Origin:
    _element: Element
    summary: str
    lines: list[int]
    """Where to look for the fault, the likeliest first. Empty for an element that is not known to be wrong."""

    @functools.cached_property
    def writes(self) -> list[Write]:
        found = self._element.provenance
        return [self._element.write(position) for position in range(len(found.writes) * (found.nearest is None))]

    @property
    def nearest(self) -> Write | None:
        """Where nobody wrote it, the write that came nearest."""
        return None if self._element.provenance.nearest is None else self._element.write(0)

    @functools.cached_property
    def reads(self) -> list[Read]:
        found = self._element.provenance
        if found.cut_short:
            raise ValueError(f"The inputs could not be followed. {found.cut_short}")
        return [
            Read(self._element.labels[buffer], index, found.instructions[at].line)
            for buffer, reads in found.reads.items()
            for index, at in zip(reads["index"].tolist(), reads["at"].tolist(), strict=True)
        ]

    @functools.cached_property
    def missed(self) -> list[tuple[str, int]] | None:
        if (found := self._element.dependence()) is None:
            return None
        labels = self._element.labels
        return [(labels[buffer], index) for buffer, each in found.missed.items() for index in each.tolist()]

    def __repr__(self) -> str:
        return self.summary


def element_of(origin: Origin) -> Element:
    return origin._element


def elements_named(name: str, shape: tuple[int, ...], indices: Array | int) -> str:
    """Elements as NumPy would slice them, `w[5, 768:785]`, or else as a count and an example."""
    flat = np.unique(indices)
    if not shape:
        return name
    axes = [np.unique(each) for each in np.unravel_index(flat, shape)]
    slices = [_slice(each, size) for each, size in zip(axes, shape, strict=True)]
    if all(slices) and np.prod([len(each) for each in axes]) == len(flat):
        return f"{name}[{', '.join(slices)}]"
    if len(flat) <= 3:
        return " and ".join(elements_named(name, shape, each) for each in flat)
    ends = (elements_named(name, shape, each) for each in flat[[0, -1]])
    return "{:,} elements from {} to {}".format(len(flat), *ends)


def _slice(indices: Array, size: int) -> str:
    gaps = np.diff(indices)
    if len(indices) == 1 or len(indices) == size:
        return str(indices[0]) if len(indices) == 1 else ":"
    if (gaps != gaps[0]).any() or (len(indices) == 2 and gaps[0] > 1):
        return ""
    return f"{indices[0]}:{indices[-1] + 1}" + (f":{gaps[0]}" if gaps[0] > 1 else "")
