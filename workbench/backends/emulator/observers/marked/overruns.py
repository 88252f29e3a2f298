"""Finds an index past the end of a row, or of an array that no region of memory stands for."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.decoding import Decoding, Step
from workbench.backends.emulator.execution.findings import Findings
from workbench.backends.emulator.execution.flow import Routine
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.observers.marked.probes import kind_of, marks_in, numbers_of
from workbench.backends.emulator.ptx.values import spread
from workbench.compiler.source.marked_source import Mark
from workbench.core.finding import FaultingAccesses, Severity
from workbench.core.job import Array

_FIRST_ROW = re.compile(r"[^\[]*(?:\[ ?0 ?\])+")
_PLAUSIBLE_UNDERFLOW = 1 << 20


class Overruns(Observer):
    def __init__(self, routines: Iterable[Routine], marks: Sequence[Mark], findings: Findings) -> None:
        self._marks, self._findings = marks, findings
        self.breakpoints = [
            (block, position, self._at_index(op) if kind_of(op) == "index" else self._at_access(op))
            for block, position, op in marks_in(routines, "index", "within")
        ]

    def start_batch(self, batch: Batch) -> None:
        self._batch, self._counted = batch, dict[object, Array]()

    def _at_index(self, op: Decoding) -> Step:
        read, (number, length, itemsize, spare) = op.source(1, "s64"), numbers_of(op)[-4:]
        mark = self._marks[number]

        def check(group: Group) -> None:
            indices = read(group)
            # A member of one element is the old way to end a struct in an array of any length.
            if indices.view(np.uint64).max() < length + spare or (mark.is_member and length == 1):
                return
            indices = spread(indices, len(group.lanes))
            outside = indices.view(np.uint64) >= length + spare
            index, is_row = int(indices[outside][0]), mark.before.endswith("]")
            value = f"{index:,}"
            if 0 < (below_zero := 2**32 - index) < _PLAUSIBLE_UNDERFLOW:
                value = f"-{below_zero} as an unsigned number"
            problem = f"uses {mark.expression}" + (f" where {mark.index} is {value}" * (mark.index != str(index)))
            problem += f", but {mark.before} has {_extent(length)}. "
            is_flat = is_row and index > 0 and bool(_FIRST_ROW.fullmatch(mark.before))
            if is_flat:
                advice = f"If it is meant to run on through the rows, index a pointer to &{mark.before}[0]."
            elif is_row:
                advice = "A card then uses a neighbouring row. Guard the index, or declare longer rows."
            else:
                beyond = "the struct's other members" if mark.is_member else "other local memory"
                advice = f"That reaches {beyond}, or the compiler drops it. Guard the index, or declare a longer array."
            severity: Severity = "warning" if is_flat else "error"
            self._report(
                group.lanes, outside, indices * itemsize, mark, length, itemsize, problem + advice, op.line, severity
            )

        return check

    def _at_access(self, op: Decoding) -> Step:
        pointer, start = op.source(0, "s64"), op.source(1, "s64")
        number, nbytes, itemsize, offset, width = numbers_of(op)
        mark = self._marks[number]

        def check(group: Group) -> None:
            offsets = spread(pointer(group) - start(group) + offset, len(group.lanes))
            if (outside := (offsets < 0) | (offsets > nbytes - width)).any():
                first = int(offsets[outside][0])
                index = (first if first < 0 else max(first, nbytes)) // itemsize
                problem = (
                    f"reaches {mark.name}[{index:,}] through the pointer made on {mark.place}, but "
                    f"{mark.name} has {_extent(nbytes // itemsize)}. Check the length that goes with the pointer, or "
                    "declare a longer array."
                )
                self._report(group.lanes, outside, offsets, mark, nbytes // itemsize, itemsize, problem, op.line)

        return check

    def _report(
        self,
        lanes: Array,
        outside: Array,
        offsets: Array,
        mark: Mark,
        length: int,
        itemsize: int,
        problem: str,
        line: int | None,
        severity: Severity = "error",
    ) -> None:
        batch, first = self._batch, int(np.argmax(outside))
        counted = self._counted.setdefault((mark.name, line), np.zeros(batch.width, bool))
        if not (count := int(np.count_nonzero(outside & ~counted[lanes]))):
            return
        counted[lanes[outside]] = True
        near = lanes // batch.stride == lanes[first] // batch.stride
        by_thread = tuple(zip((lanes[near] % batch.stride).tolist(), offsets[near].tolist(), strict=True))
        is_row = mark.before.endswith("]")
        distinct, size = tuple(np.unique(offsets[near]).tolist()), length * itemsize
        cause = FaultingAccesses(
            "runs", itemsize, distinct, int(offsets[first]), 0, (length,), itemsize, size, by_thread, True, is_row
        )
        message = f"{batch.who(lanes[first]).capitalize()} {problem}"
        details = {"severity": severity, "buffer": mark.name, "count": count, "_cause": cause}
        self._findings.add_marked(batch.finding("out-of-bounds", message, line, lanes[first], **details))


def _extent(length: int) -> str:
    return f"{length:,} elements, 0 to {length - 1:,}" if length > 1 else "one element"
