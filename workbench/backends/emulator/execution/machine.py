"""One launch on the emulator: its code, its memory, and the batches of blocks that run it."""

import functools
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from workbench.backends.emulator.execution.batch import Batch, OutOfTime
from workbench.backends.emulator.execution.clusters import Clusters
from workbench.backends.emulator.execution.findings import Findings
from workbench.backends.emulator.execution.flow import Routine
from workbench.backends.emulator.execution.latch import Latch, LoopCounts
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.memory.address_space import Heap, Memory
from workbench.backends.emulator.memory.naming import Naming
from workbench.backends.emulator.memory.regions import slot_of
from workbench.backends.emulator.ptx.parser import parse
from workbench.backends.emulator.ptx.syntax import Module, Name
from workbench.compiler.arguments import argument_bytes, buffer_names
from workbench.compiler.kernel import Kernel
from workbench.core.card import WARP
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Array, Dim3, Launch, Pointer, spelled, unflattened
from workbench.system.limits import how_to_raise, limits

# Enough lanes to hide Python's cost per instruction, and few enough for their registers to stay in cache.
_BATCH_LANES = 32768
_BATCH_BYTES = 16 << 20
_MOST_LOCAL_BYTES = 512 << 10
_RECURSION_STACK_BYTES = 4096
_SECONDS_BETWEEN_PULSES = 0.2
_RESERVED_SHARED = "%reserved_smem_offset_1"


class Code(NamedTuple):
    module: Module
    routines: dict[str, Routine]
    """Those that the kernel may run."""
    names: set[str]
    """All that those read."""


class Machine:
    def __init__(
        self, heap: Heap, launch: Launch, kernel: Kernel, printed: bytearray, code: Code | None = None
    ) -> None:
        """`code` runs in place of the kernel's own."""
        self.launch, self.printed, self.findings = launch, printed, Findings()
        self.kernel_name = kernel.name
        self.lanes_per_block = launch.threads_per_block + -launch.threads_per_block % WARP
        self.deadline = self.most_effort = float("inf")
        self.effort = 0
        """Each instruction adds its lanes, and a fixed cost that is worth a thousand of them."""
        self.pulse: Callable[[], None] = lambda: None
        self.next_pulse = 0.0
        self._clock = 0
        self.loops = defaultdict[Latch, LoopCounts](LoopCounts)
        module, self.routines, names = code or decoded(kernel.ptx, kernel.entry)
        self.kernel = self.routines[kernel.entry]
        blocks = [block for routine in self.routines.values() for block in routine.blocks]
        self.blocks_interact = any(isinstance(block.control, Latch) and block.control.polls for block in blocks)
        self.blocks_interact |= any(op.name in ("membar", "fence") for block in blocks for op in block.decoded)
        self.has_barriers = any(op.name in ("bar", "barrier") for block in blocks for op in block.decoded)
        spellings = " ".join(op.instruction.spelling for block in blocks for op in block.decoded)
        self.has_products, self.has_bulk_copies = "wgmma." in spellings, "cp.async.bulk" in spellings
        self.has_tensor_copies = "cp.async.bulk.tensor" in spellings
        self.has_mbarriers = "mbarrier.init" in spellings
        self.maps_addresses = "mapa" in spellings or "multicast" in spellings
        self.clusters = Clusters(self.kernel.function.cluster, launch.grid)
        self.is_for_hopper = self.has_products or self.has_bulk_copies or self.clusters.size > 1
        for name, label in buffer_names(launch, kernel).items():
            heap.buffers[name].name = label

        stack_bytes = sum(each.stack_bytes + -each.stack_bytes % 16 for each in self.routines.values())
        _check_room(stack_bytes, module)
        if stack_bytes > self.kernel.stack_bytes + 15:
            stack_bytes += _RECURSION_STACK_BYTES
        self.memory = Memory(heap, launch.program.module_key, stack_bytes, packs_shared=self.has_products)
        for name in module.functions:
            self.memory.add_function(name)
        inner = [each for routine in self.routines.values() for each in routine.function.variables]
        variables = [each for each in (*module.variables, *inner) if each.space != "shared" or each.name in names]
        self.memory.add_variables(variables, launch.shared)
        if _RESERVED_SHARED in names:
            self.memory.add_reserved_shared(_RESERVED_SHARED)
        if launch.is_cooperative:
            self.memory.add_grid_workspace()
        self.naming = Naming(launch.program, kernel.name, variables)
        symbols = {name: self.memory.symbols[symbol.entry] for name, symbol in kernel.symbols.items()}
        heap.set_symbols({name: self.memory.regions[slot_of(address)] for name, address in symbols.items()})
        self.pointed_at = {
            variable.name: heap.buffers[value.buffer]
            for variable, value in zip(self.kernel.function.parameters, launch.args, strict=True)
            if isinstance(value, Pointer)
        }
        addresses = {name: region.base for name, region in heap.buffers.items()}
        for variable, parameter, value in zip(
            self.kernel.function.parameters, kernel.parameters, launch.args, strict=True
        ):
            self.memory.add_parameter(variable, parameter.name, argument_bytes(value, addresses))

    @property
    def blocks_per_batch(self) -> int:
        if self.launch.is_cooperative:
            return self.launch.blocks
        block_bytes = sum(each.stride for each in self.memory.shared) + self.memory.stack.size * self.lanes_per_block
        return max(1, min(_BATCH_LANES // self.lanes_per_block, _BATCH_BYTES // max(1, block_bytes)))

    def run(self, blocks: Array, observers: Sequence[Observer]) -> None:
        if self.is_overdue():
            raise OutOfTime
        with np.errstate(all="ignore"):
            Batch(self, self.clusters.completed(blocks), observers).scheduler.run()
        for observer in observers:
            observer.finish_batch()

    def is_overdue(self) -> bool:
        now = time.monotonic()
        if now >= self.next_pulse:
            self.next_pulse = now + _SECONDS_BETWEEN_PULSES
            self.pulse()
        return now > self.deadline or self.effort > self.most_effort

    def tick(self) -> int:
        """A reading of the kernel's clock, later than every one before."""
        self._clock = max(self._clock + 1, self.effort)
        return self._clock

    def locate(self, block: int, thread: int) -> tuple[Dim3, Dim3]:
        return unflattened(block, self.launch.grid), unflattened(thread, self.launch.block)

    def who(self, block: Dim3, thread: Dim3) -> str:
        return f"thread {spelled(thread, self.launch.block)} of block {spelled(block, self.launch.grid)}"


def _check_room(stack_bytes: int, module: Module) -> None:
    if stack_bytes > _MOST_LOCAL_BYTES:
        message = f"A thread's local arrays take {stack_bytes:,} bytes, and a card allows {_MOST_LOCAL_BYTES:,}."
        raise Rejected(Finding("launch", message))
    inner = (each for function in module.functions.values() for each in function.variables)
    nbytes = sum(each.nbytes for each in (*module.variables, *inner) if each.space == "global")
    if nbytes > limits.variable_bytes:
        said = f"The __device__ variables take {nbytes:,} bytes, and the emulator's limit is {limits.variable_bytes:,}."
        raise Rejected(Finding("launch", f"{said} {how_to_raise('variable_bytes')}"))


@functools.lru_cache(16)
def decoded(ptx: str, entry: str) -> Code:
    """Parse and decode a kernel. It is kept, since a small launch takes less time than this."""
    module = parse(ptx)
    tabled = [value.text for each in module.variables for value in each.initial if isinstance(value, Name)]
    routines: dict[str, Routine] = {}
    names: set[str] = set()
    pending = [entry, *tabled]
    while pending:
        function = module.functions.get(pending.pop())
        if function and function.body is not None and function.name not in routines:
            routines[function.name] = Routine(function)
            names |= routines[function.name].reads
            pending += routines[function.name].reads & module.functions.keys()
    return Code(module, routines, names)
