"""Blocks that run together. A lane is a thread's place in the batch; each block is padded to whole warps."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.backends.emulator.execution.decoding import unsupported
from workbench.backends.emulator.execution.group import Frame
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.execution.scheduler import Scheduler
from workbench.backends.emulator.memory.address_space import GRID_WORKSPACE
from workbench.backends.emulator.memory.in_flight import InFlight
from workbench.backends.emulator.memory.transactions import Transactions
from workbench.core.card import EMULATED, WARP
from workbench.core.finding import Finding, Kind, Rejected, Severity
from workbench.core.job import Array, Dim3

if TYPE_CHECKING:
    from workbench.backends.emulator.execution.machine import Machine

NAMED_BARRIERS = 16
_LANE_MASKS: dict[str, Callable[[Array], Array]] = {
    "eq": lambda bit: bit,
    "lt": lambda bit: bit - 1,
    "le": lambda bit: bit | bit - 1,
    "ge": lambda bit: ~(bit - 1),
    "gt": lambda bit: ~(bit | bit - 1),
}


class OutOfTime(Exception):
    def __init__(self, line: int | None = None, block: Dim3 | None = None, thread: Dim3 | None = None) -> None:
        self.line, self.block, self.thread = line, block, thread


class Batch:
    def __init__(self, machine: "Machine", blocks: Array, observers: Sequence[Observer]) -> None:
        self.machine, self.memory, self.blocks = machine, machine.memory, blocks
        self.stride = machine.lanes_per_block
        self.width = len(blocks) * self.stride
        self.alive = np.arange(self.width) % self.stride < machine.launch.threads_per_block
        self.living = int(np.count_nonzero(self.alive))
        self._special: dict[str, Array] = {}
        self.memory.start_batch(len(blocks), self.width)
        self.in_flight = InFlight(self.width)
        self.transactions = Transactions(self.width)
        self.cluster_arrivals, self.cluster_waits = np.zeros((2, self.width), np.int32)
        """How often each lane has passed the two halves of its cluster's barrier."""
        self.observers: Sequence[Observer] = observers
        self.scheduler = Scheduler(self)
        self.early_arrivals = np.zeros(len(blocks) * NAMED_BARRIERS, np.int64)
        """The threads that have arrived at each block's named barriers without waiting."""
        for observer in observers:
            observer.start_batch(self)

    def living_lanes(self) -> Array:
        return np.flatnonzero(self.alive)

    def retire(self, lanes: Array) -> None:
        self.alive[lanes] = False
        self.living -= len(lanes)

    def check_clock(self, line: int | None, lanes: Array) -> None:
        if self.machine.is_overdue():
            raise OutOfTime(line, *self.locate(lanes[0]))

    def count_by_block(self, lanes: Array) -> Array:
        return np.bincount(lanes // self.stride, minlength=len(self.blocks))

    def initial_value(self, name: str, frame: Frame) -> Array:
        """The value of an unwritten name: a variable's address, a special register, or zero."""
        if name in frame.routine.stack_offsets:
            address = self.memory.stack.base + frame.stack_start + frame.routine.stack_offsets[name]
            return np.array([address], np.uint64)
        if name in self.memory.symbols:
            return np.array([self.memory.symbols[name]], np.uint64)
        if "#" in name or frame.routine.function.register_type(name):
            return np.zeros(1, np.uint64)
        if name not in self._special:
            self._special[name] = np.atleast_1d(self._special_register(name, frame)).astype(np.uint32)
        return self._special[name]

    def finding(self, kind: Kind, message: str, line: int | None, lane: int, **details: Any) -> Finding:
        block, thread = self.locate(lane)
        return Finding(kind, message, line=line, block=block, thread=thread, **details)

    def report(
        self,
        kind: Kind,
        message: str,
        line: int | None,
        lanes: Array,
        severity: Severity = "error",
        buffer: str | None = None,
        place: object = None,
    ) -> None:
        """Add a finding after which the launch goes on."""
        finding = self.finding(kind, message, line, lanes[0], severity=severity, buffer=buffer, count=len(lanes))
        self.machine.findings.add(finding, place)

    def locate(self, lane: int) -> tuple[Dim3, Dim3]:
        return self.machine.locate(int(self.blocks[lane // self.stride]), int(lane % self.stride))

    def who(self, lane: int) -> str:
        return self.machine.who(*self.locate(lane))

    def _special_register(self, name: str, frame: Frame) -> Array | int:
        launch = self.machine.launch
        thread = np.arange(self.width) % self.stride
        if match := re.fullmatch(r"%(n?)(tid|ctaid)\.([xyz])", name):
            sizes, axis = launch.block if match[2] == "tid" else launch.grid, "xyz".index(match[3])
            if match[1] or sizes[axis] == 1:
                return sizes[axis] if match[1] else 0
            linear = thread if match[2] == "tid" else self.blocks.repeat(self.stride)
            return linear // int(np.prod(sizes[:axis])) % sizes[axis]
        if name.startswith("%lanemask_"):
            return _LANE_MASKS[name[-2:]](1 << thread % WARP)
        if name.startswith("%envreg"):
            workspace = self.memory.symbols.get(GRID_WORKSPACE, 0)  # only a cooperative launch has one
            return {"%envreg1": workspace >> 32, "%envreg2": workspace & 0xFFFFFFFF}.get(name, 0)
        if "cluster" in name and (found := self.machine.clusters.special_register(name, self.blocks)) is not None:
            return np.repeat(found, self.stride) if np.ndim(found) else found
        known: dict[str, Array | int] = {
            "%laneid": thread % WARP,
            "%warpid": thread // WARP,
            "%smid": self.blocks.repeat(self.stride) % EMULATED.multiprocessors,
            "%nsmid": EMULATED.multiprocessors,
            "WARP_SZ": WARP,
            "%dynamic_smem_size": launch.shared,
        }
        if name not in known:
            lines = (op.line for block in frame.routine.blocks for op in block.decoded if name in op.reads)
            raise Rejected(unsupported(f"code that uses {name}", next(lines, None)))
        return known[name]
