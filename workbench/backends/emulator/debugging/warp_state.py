"""The source's variables in one warp, kept up to date as it runs."""

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.group import Frame, Group
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.ptx.values import as_bits, spread
from workbench.compiler.debug_info import SourceVariable
from workbench.core.card import WARP
from workbench.core.job import Array
from workbench.core.recording import Bits

_LARGEST_FOR_ALL_LANES = 16
_UNSET = np.zeros(WARP, np.uint64), np.zeros(WARP, bool)


class WarpState:
    def __init__(self, batch: Batch, lane: int) -> None:
        self._batch, self._lane, self._first = batch, lane, lane - lane % WARP
        self._registers: dict[tuple[int, str], tuple[Array, Array]] = {}
        self._variables: dict[tuple[int, SourceVariable], Bits] = {}
        """Both by the depth of their frame."""
        self._stack = batch.memory.stack
        self._stack_marks = np.zeros((WARP, self._stack.stride), bool)
        self._in_memory: dict[tuple[int, SourceVariable], Bits] = {}

    def within(self, lanes: Array) -> tuple[slice, Array]:
        """Where the warp's lanes are among these, and which they are."""
        span = slice(*np.searchsorted(lanes, (self._first, self._first + WARP)).tolist())
        return span, lanes[span] - self._first

    def copy_register(self, group: Group, span: slice, own: Array, name: str, source: str | None) -> None:
        """Note what an instruction wrote. A copy of a variable that is not set is not set either."""
        depth, value = len(group.frame.path), group[name]
        bits, known = (each.copy() for each in self._registers.get((depth, name), _UNSET))
        bits[own] = as_bits(value if len(value) == 1 else value[span])
        known[own] = self._registers.get((depth, source), _UNSET)[1][own] if source else True
        self._registers[depth, name] = bits, known

    def assign(self, depth: int, own: Array, variable: SourceVariable, register: str) -> None:
        bits, known = self._registers.get((depth, register), _UNSET)
        if len(own) < WARP and (held := self._variables.get((depth, variable))):
            old_bits, old_known = np.frombuffer(held.raw, np.uint64).copy(), np.frombuffer(held.known, bool).copy()
            old_bits[own], old_known[own] = bits[own], known[own]
            bits, known = old_bits, old_known
        self._variables[depth, variable] = Bits(bits.tobytes(), known.tobytes())

    def stored(self, access: Access) -> None:
        """Note a store to local memory."""
        span, own = self.within(access.pointers.lanes)
        if len(own):
            offsets = spread(access.pointers.relative, len(access.pointers.lanes))[span] + access.start
            self._stack_marks[own[:, None], offsets[:, None] + np.arange(access.site.width)] = True
            self._in_memory.clear()

    def value(self, frame: Frame, variable: SourceVariable) -> Bits | None:
        storage = variable.storage[0] if variable.storage else None
        bits = self._variables.get((len(frame.path), variable))
        if variable.constant is not None:
            return Bits((variable.constant % 2**64).to_bytes(8, "little") * WARP, b"\1" * WARP)
        if storage and storage.symbol is not None:
            offsets = frame.routine.stack_offsets
            if (start := offsets.get(storage.symbol or next(iter(offsets), ""))) is None:
                return None  # a shared or a static one
            bits = self._on_stack(frame.stack_start + start + storage.offset, variable)
        if bits and (variable.is_reference or (storage and storage.is_indirect)):
            raw, known = bits.of_lane(self._lane % WARP)
            offset = storage.offset if storage and storage.is_indirect else 0
            return self._at(int.from_bytes(raw, "little") + offset, variable.type.size) if all(known) else None
        return bits if bits and len(bits.raw) >= bits.lanes * variable.type.size else None

    def _on_stack(self, start: int, variable: SourceVariable) -> Bits:
        if (start, variable) not in self._in_memory:
            size = 8 if variable.is_reference else variable.type.size
            rows = slice(0, WARP) if size <= _LARGEST_FOR_ALL_LANES else slice(own := self._lane % WARP, own + 1)
            raw = self._stack.data.reshape(-1, self._stack.stride)[self._first :][rows, start : start + size]
            marks = self._stack_marks[rows, start : start + size]
            self._in_memory[start, variable] = Bits(raw.tobytes(), marks.tobytes(), len(raw))
        return self._in_memory[start, variable]

    def _at(self, address: int, size: int) -> Bits | None:
        region = self._batch.memory.regions.get(self._batch.memory.slot_of(address))
        if region is None or not 0 <= (offset := address - region.base) <= region.size - size:
            return None
        known = (
            self._stack_marks[self._lane % WARP, offset : offset + size].tobytes() if region is self._stack else b"\1"
        )
        offset += region.stride * {"local": self._lane, "shared": self._lane // self._batch.stride}.get(region.space, 0)
        return Bits(region.data[offset : offset + size].tobytes(), known, 1)
