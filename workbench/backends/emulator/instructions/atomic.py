"""Atomics. Lanes that hit one address take their turns in lane order."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workbench.backends.emulator.execution import addressing
from workbench.backends.emulator.execution.decoding import Decoding, Step, decodes
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.instructions.floating import format_of, on_each_half
from workbench.backends.emulator.instructions.transfer import CACHE_HINTS, SCOPES, space_of
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.ptx.rounding import sum_to_odd
from workbench.backends.emulator.ptx.values import as_bits, dtype_of, spread
from workbench.core.job import Array

_Combine = Callable[[Array, Array], Array]
REDUCTIONS: dict[str, np.ufunc] = {
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
_COMBINERS: dict[str, _Combine] = {
    **REDUCTIONS,
    "inc": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "dec": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
}
_SMALLEST_NORMAL = np.finfo(np.float32).tiny


@dataclass
class _Queues:
    """The lanes sorted by address. Queue `i` is lanes `starts[i]` up to `ends[i]`, and its cell holds `cells[i]`."""

    starts: Array
    ends: Array
    cells: Array

    def combine(self, function: _Combine, values: Array) -> Array:
        """Updates the cells, and gives what each lane found there. The loop is over whichever is fewer."""
        old = np.empty_like(values)
        if isinstance(function, np.ufunc) and len(self.cells) < (self.ends - self.starts).max():
            for queue, (start, end) in enumerate(zip(self.starts, self.ends, strict=True)):
                history = np.concatenate([self.cells[queue : queue + 1], values[start:end]])
                history = function.accumulate(history, dtype=history.dtype)
                old[start:end], self.cells[queue] = history[:-1], history[-1]
            return old
        queues, turns = np.arange(len(self.cells)), self.starts
        while len(queues):
            old[turns] = self.cells[queues]
            self.cells[queues] = function(old[turns], values[turns])
            going_on = turns + 1 < self.ends[queues]
            queues, turns = queues[going_on], turns[going_on] + 1
        return old

    def exchange(self, values: Array) -> Array:
        old = np.roll(values, 1)
        old[self.starts], self.cells = self.cells, values[self.ends - 1]
        return old

    def compare_and_swap(self, expected: Array, values: Array) -> Array:
        """Swap in rounds. Each settles a queue's lanes up to the first that changes the cell."""
        old, waiting = np.empty_like(values), np.arange(len(values))
        queues = np.arange(len(self.cells)).repeat(self.ends - self.starts)
        while len(waiting):
            old[waiting] = found = self.cells[queues]
            swaps = np.flatnonzero((found == expected[waiting]) & (found != values[waiting]))
            changed, first = np.unique(queues[swaps], return_index=True)
            winners = np.full(len(self.cells), len(values))
            winners[changed] = waiting[swaps[first]]
            self.cells[changed] = values[winners[changed]]
            later = waiting > winners[queues]
            waiting, queues = waiting[later], queues[later]
        return old


def _flushed(values: Array) -> Array:
    return np.where(np.abs(values) < _SMALLEST_NORMAL, values * 0, values)


def _narrow_float_add(type_name: str) -> _Combine:
    form = format_of(type_name)

    def add(a: Array, b: Array) -> Array:
        return form.encode(form.round(sum_to_odd(form.widen(a), form.widen(b)), "rn"))

    return on_each_half(add) if type_name.endswith("x2") else add


@decodes("atom", "red")
def atomic(op: Decoding) -> Step:
    op.ignore(f"{CACHE_HINTS}|{SCOPES}|noftz|relaxed|acquire")
    releases = op.option("release", "acq_rel") is not None
    space, type_name = space_of(op), op.type()
    name = op.required("add") if "f" in type_name else op.required(*_COMBINERS, "exch", "cas")
    dtype, first = dtype_of(type_name), int(op.name == "atom")
    target = op.writer(op.operands[0]) if first else None
    site = op.store = Site("updates", space, op.address(first), dtype.itemsize, op.line, strong=True, releases=releases)
    readers = [op.source(first + 1 + position, type_name) for position in range(1 + (name == "cas"))]
    combine = _narrow_float_add(type_name) if "f16" in type_name else _COMBINERS.get(name)
    op.polls = op.touches_memory = True

    def apply(part: Access, operands: list[Array]) -> Array:
        memory = part.region.views[dtype.itemsize][part.start // dtype.itemsize :]
        indices = spread(part.indices(dtype.itemsize), len(part.pointers.lanes))
        order = np.argsort(indices, kind="stable")
        cells, starts = np.unique(indices[order], return_index=True)
        queues = _Queues(starts, np.append(starts[1:], len(order)), memory[cells].view(dtype))
        values = [spread(each, len(order))[order] for each in operands]
        # Global memory's adder has no subnormal floats; shared memory's does.
        flushes = type_name == "f32" and part.region.space == "global"
        if flushes and (_flushed(values[0]) != values[0]).any():
            found = queues.combine(lambda a, b: _flushed(_flushed(a) + _flushed(b)), values[0])
        elif combine:
            found = queues.combine(combine, values[0])
        else:
            found = queues.exchange(*values) if name == "exch" else queues.compare_and_swap(*values)
        memory[cells] = as_bits(_flushed(queues.cells) if flushes else queues.cells)
        part.mark_written()
        old = np.empty(len(order), memory.dtype)
        old[order] = found.view(memory.dtype)
        return old

    def step(group: Group) -> None:
        operands = [read(group) for read in readers]
        old = np.empty(len(group.lanes), f"u{dtype.itemsize}")
        for part in addressing.resolve(group, site):
            for observer in group.batch.observers:
                observer.accessed(part)
            found = apply(part, list(map(part.share_of, operands)))
            old[slice(None) if part.selection is None else part.selection] = found
            for observer in group.batch.observers:
                observer.updated(part, found)
        if target:
            group[target] = old

    return step
