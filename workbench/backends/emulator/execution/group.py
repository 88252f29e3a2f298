"""Lanes that are at the same instruction, and the registers that they see."""

from collections.abc import Set
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.backends.emulator.ptx.values import as_bits, reinterpret
from workbench.core.job import Array

if TYPE_CHECKING:
    from workbench.backends.emulator.execution.batch import Batch
    from workbench.backends.emulator.execution.flow import Block, Routine


class Frame:
    """One activation of a function, shared by all the lanes that reached it through the same calls."""

    def __init__(self, routine: "Routine", caller: "Frame | None" = None, call: "Block | None" = None) -> None:
        self.routine, self.caller, self.call = routine, caller, call
        self.path: tuple[int, ...] = (*caller.path, call.rank) if caller and call else ()
        self.stack_start: int = caller.stack_end + -caller.stack_end % 16 if caller else 0
        self.stack_end: int = self.stack_start + routine.stack_bytes
        self.registers: dict[str, Array] = {}
        self.unshared: set[str] = set()
        """The registers whose arrays no group holds, which can therefore be updated in place."""
        self.callees: dict[tuple[int, str], Frame] = {}
        self.lanes_inside = 0


class Group(dict[str, Array]):
    """Maps register names to values for these lanes alone, so that instructions need no masks.

    A register is gathered from the frame when first read, and `save` scatters back what changed.
    """

    __slots__ = ("_gathered", "batch", "derived", "frame", "lanes")

    def __init__(self, batch: "Batch", frame: Frame, lanes: Array) -> None:
        self.batch, self.frame, self.lanes = batch, frame, lanes
        self.derived: dict[str, Any] = {}
        """What instructions have worked out about these lanes or a register's present value."""
        self._gathered: dict[str, Array] = {}

    def __missing__(self, name: str) -> Array:
        value = self.frame.registers.get(name)
        if value is None:
            value = self.batch.initial_value(name, self.frame)
        if len(value) > len(self.lanes):
            value = value.take(self.lanes)
        else:
            self.frame.unshared.discard(name)
        self[name] = self._gathered[name] = value
        return value

    def part(self, chosen: Array) -> "Group":
        """Some of the lanes, without their registers."""
        return Group(self.batch, self.frame, self.lanes[chosen])

    def save(self, needed: Set[str]) -> None:
        for name, value in self.items():
            if name in needed and self._gathered.get(name) is not value:
                self.save_as(self.frame, name, value)

    def save_as(self, frame: Frame, name: str, value: Array) -> None:
        lanes, width = self.lanes, self.batch.width
        old = frame.registers.get(name)
        if len(value) == width or (len(value) == 1 and (old is None or len(lanes) == self.batch.living)):
            frame.registers[name] = value
            frame.unshared.discard(name)
            return
        value = as_bits(value)
        if old is None:
            merged = np.zeros(width, value.dtype)
        elif name in frame.unshared and old.dtype is value.dtype:
            merged = old
        else:
            old = reinterpret(old, value.dtype)
            merged = old.copy() if len(old) == width else old.repeat(width)
        merged[lanes] = value
        frame.registers[name] = merged
        frame.unshared.add(name)
