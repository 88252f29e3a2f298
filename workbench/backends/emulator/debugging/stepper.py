"""Records one thread's lines, in a window of bounded size round the step that is looked for."""

import functools
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from workbench.backends.emulator.debugging.line_table import LineTable, SourceLine
from workbench.backends.emulator.debugging.replaying import in_order
from workbench.backends.emulator.debugging.warp_state import WarpState
from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.decoding import Step
from workbench.backends.emulator.execution.flow import Block, Routine
from workbench.backends.emulator.execution.group import Frame, Group
from workbench.backends.emulator.execution.latch import Latch
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.ptx.syntax import Instruction, Name
from workbench.backends.emulator.ptx.values import as_bits
from workbench.compiler.debug_info import SourceVariable
from workbench.core.card import WARP
from workbench.core.job import Array
from workbench.core.recording import Allocation, Bits, Declared, Goal, Record, Touch

_MOST_BYTES = 64 << 20
_MOST_TOUCHES = 16


class WindowIsFull(Exception):
    """Ends the replay."""


@dataclass(eq=False)
class _Loop:
    line: int
    round: int = 0
    goes_round: bool = False
    began_in_step: int = -1


@dataclass
class _OpenStep:
    line: SourceLine
    frame: Frame
    variables: tuple[SourceVariable, ...]
    active: int
    rounds: tuple[tuple[int, int], ...]
    touches: list[Touch] = field(default_factory=list)
    values: tuple[Bits | None, ...] | None = None
    """Taken early, where other lanes of the warp run on before the thread does."""


class Window:
    """Keeps `before` records before the one that meets the goal, and `most` in all."""

    def __init__(self, goal: Goal, before: int, most: int, lane: int, memory: Sequence[Allocation]) -> None:
        self._goal, self._before, self._most, self._lane, self._memory = goal, before, most, lane, memory
        self.records, self._sizes, self._bytes = deque[Record](), deque[int](), 0
        self.count = 0
        self.found: int | None = None

    def add(self, record: Record, nbytes: int) -> None:
        if self.found is not None and (len(self.records) >= self._most or self._bytes > _MOST_BYTES):
            raise WindowIsFull
        while (
            self.found is None and self.records and (len(self.records) > self._before or 2 * self._bytes > _MOST_BYTES)
        ):
            self.records.popleft()
            self._bytes -= self._sizes.popleft()
        if self.found is None and self._goal.is_met(self.count, record, self._lane, self._memory):
            self.found = self.count
        self.records.append(record)
        self._sizes.append(nbytes)
        self._bytes, self.count = self._bytes + nbytes, self.count + 1


class Stepper(Observer):
    def __init__(self, tables: Mapping[Routine, LineTable], block: int, thread: int, window: Window) -> None:
        self._block, self._thread, self._window = block, thread, window
        self._open: _OpenStep | None = None
        self._around: dict[int, tuple[_Loop, ...]] = {}
        """By the depth of each frame, the loops that the thread is in there."""
        self._barriers, self._new_bytes, self._last_values = 0, 0, set[int]()
        self._shared: tuple[int, tuple[bytes, ...]] | None = None
        self._lane = -1
        self._state: WarpState | None = None
        self.breakpoints = in_order(each for pair in tables.items() if pair[1].lines for each in self._hooks(*pair))

    def _hooks(self, routine: Routine, table: LineTable) -> Iterator[tuple[Block, int, Step]]:
        latches = [each for each in routine.blocks if isinstance(each.control, Latch)]
        loops = {each: _Loop(_line_of_loop(routine, table, each)) for each in sorted(latches, key=lambda e: -e.rank)}
        for block in routine.blocks:
            around = tuple(loop for end, loop in loops.items() if end.successors[0].rank <= block.rank <= end.rank)
            if block in loops:
                yield block, 0, functools.partial(self._end_round, loops[block])
            for loop in (loop for end, loop in loops.items() if end.successors[0] is block):
                yield block, 0, functools.partial(self._begin_round, loop)
            line = None
            for position, op in enumerate(block.decoded):
                at = table.positions.get(id(op.instruction), -1)
                if table.lines.get(at, line) != line:
                    line = table.lines[at]
                    yield block, position, functools.partial(self._arrive, line, tuple(e for e in around if e.line))
                if at in table.before:
                    yield block, position, functools.partial(self._set, (), None, table.before[at])
                written, copied = op.writes & table.registers, op.instruction.operands[-1:] if op.name == "mov" else ()
                source = next(
                    (each.text for each in copied if isinstance(each, Name) and each.text in table.registers), None
                )
                hook = functools.partial(self._set, tuple(written), source, table.after.get(at, []))
                if position < len(block.steps) and (written or at in table.after):
                    yield block, position + 1, hook
                elif block.successors and (written or at in table.after):
                    yield block.successors[0], 0, hook  # a shuffle's result is there once the next block starts

    def start_batch(self, batch: Batch) -> None:
        self.finish()
        self._batch, (at,) = batch, np.nonzero(batch.blocks == self._block)
        self._lane = int(at[0]) * batch.stride + self._thread if len(at) else -1
        self._state = WarpState(batch, self._lane) if len(at) else None
        for region in batch.memory.shared:
            region.track_writes(True)

    def finish(self) -> None:
        """Close the step in progress."""
        if (step := self._open) is None:
            return
        values, self._open = step.values or self._values(step), None
        fresh = [each for each in values if each and id(each) not in self._last_values]
        nbytes, self._new_bytes = self._new_bytes + sum(len(each.raw) + len(each.known) for each in fresh), 0
        self._last_values, line = set(map(id, values)), step.line
        declared, touches = _declared(step.variables), tuple(step.touches)
        record = Record(
            line.number,
            line.header,
            line.function,
            declared,
            values,
            step.active,
            step.rounds,
            touches,
            self._barriers,
            self._shared,
        )
        self._window.add(record, nbytes)

    def accessed(self, access: Access, values: list[Array] | None = None) -> None:
        region, lanes = access.region, access.pointers.lanes
        if self._state and region.space == "local" and values:
            self._state.stored(access)
        elif self._open and region.space not in ("local", "param") and len(self._open.touches) < _MOST_TOUCHES:
            at = int(np.searchsorted(lanes, self._lane))
            if at < len(lanes) and lanes[at] == self._lane:
                offset = access.offset_of(at)
                start = offset + region.stride * (self._lane // self._batch.stride) * (region.space == "shared")
                parts = [as_bits(each)[at % len(each)] for each in values or ()] or [
                    region.data[start:][: access.site.width]
                ]
                raw = b"".join(each.tobytes() for each in parts)
                self._open.touches.append(Touch(access.site.verb, region.base + offset, raw))

    def updated(self, access: Access, found: Array) -> None:
        """Lanes take turns at an atomic, so the thread may not have found what was there at first."""
        own = found[access.pointers.lanes == self._lane]
        if len(own) and self._open and self._open.touches and self._open.touches[-1].verb == "updates":
            self._open.touches[-1] = self._open.touches[-1]._replace(raw=own.tobytes())

    def barrier(self, lanes: Array, frame: Frame, instruction: Instruction, for_whole_block: bool) -> None:
        if self._open and self._lane in lanes:
            copy, regions = self._lane // self._batch.stride, self._batch.memory.shared
            spans = ((each, slice(copy * each.stride, copy * each.stride + each.size)) for each in regions)
            held = [
                e.data[at].tobytes() + (bytes(e.size) if e.unwritten is None else e.unwritten[at].tobytes())
                for e, at in spans
            ]
            before = self._shared[1] if self._shared else [b""] * len(held)
            kept = tuple(old if old == new else new for old, new in zip(before, held, strict=True))
            self._new_bytes += sum(len(new) for old, new in zip(before, kept, strict=True) if old is not new)
            self._barriers, self._shared = self._barriers + 1, (self._open.line.number, kept)

    def _in_warp(self, group: Group) -> tuple[slice, Array, int, bool]:
        """The warp's lanes among the group's: where, which, as a mask, and whether the thread is one."""
        found: tuple[slice, Array, int, bool] | None = group.derived.get("#warp")
        if found is None:
            span, own = self._state.within(group.lanes) if self._state else (slice(0), group.lanes[:0])
            mask = int((1 << own.astype(np.int64)).sum())
            found = group.derived["#warp"] = span, own, mask, bool(mask >> self._thread % WARP & 1)
        return found

    def _values(self, step: _OpenStep) -> tuple[Bits | None, ...]:
        assert self._state
        return tuple([self._state.value(step.frame, each) for each in step.variables])

    def _arrive(self, line: SourceLine, around: tuple[_Loop, ...], group: Group) -> None:
        _, own, mask, is_here = self._in_warp(group)
        step, depth = self._open, len(group.frame.path)
        if not is_here:
            if step and len(own) and step.values is None:
                step.values = self._values(step)
            return
        self._around[depth] = around
        rounds = tuple([(each.line, each.round) for at in range(depth + 1) for each in self._around.get(at, ())])
        if step and (step.line.number, step.line.function, step.frame) == (line.number, line.function, group.frame):
            step.values, step.rounds = None, rounds
            if step.variables != line.variables:
                step.variables = tuple(dict.fromkeys(step.variables + line.variables))
        else:
            self.finish()
            self._open = _OpenStep(line, group.frame, line.variables, mask, rounds)
        for loop in around:
            loop.began_in_step = self._window.count if loop.began_in_step < 0 else loop.began_in_step

    def _begin_round(self, loop: _Loop, group: Group) -> None:
        if self._in_warp(group)[3]:
            loop.round, loop.goes_round, loop.began_in_step = (loop.round + 1) * loop.goes_round, False, -1

    def _end_round(self, loop: _Loop, group: Group) -> None:
        if self._in_warp(group)[3]:
            loop.goes_round = True
            if loop.began_in_step == self._window.count:  # the loop is all on one line, which is a step each round
                self.finish()

    def _set(
        self, written: Sequence[str], source: str | None, takers: list[tuple[SourceVariable, str]], group: Group
    ) -> None:
        span, own, _, is_here = self._in_warp(group)
        if not (len(own) and self._state):
            return
        if step := self._open:
            step.values = None if is_here else step.values or self._values(step)
        for name in written:
            self._state.copy_register(group, span, own, name, source)
        for variable, register in takers:
            self._state.assign(len(group.frame.path), own, variable, register)


@functools.lru_cache(1024)
def _declared(variables: tuple[SourceVariable, ...]) -> tuple[Declared, ...]:
    return tuple(Declared(each.name, each.type) for each in variables)


def _line_of_loop(routine: Routine, table: LineTable, latch: Block) -> int:
    """That of its test, or failing that its first line. Zero where it lies in a header."""
    members = routine.blocks[latch.successors[0].rank : latch.rank]
    exits = [block.decoded[-1] for block in members if any(each.rank > latch.rank for each in block.successors)]
    ops = [*exits, *(op for block in members for op in block.decoded)]
    lines = (table.lines.get(table.positions.get(id(op.instruction), -1)) for op in ops)
    return next((each.number for each in lines if each), 0)
