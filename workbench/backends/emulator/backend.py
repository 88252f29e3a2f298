"""The emulator as a Backend."""

import contextlib
from collections.abc import Mapping, Sequence

import numpy as np

from workbench.backends.emulator.context import EmulatedContext
from workbench.backends.emulator.emulation import Emulation
from workbench.backends.emulator.execution.machine import Machine
from workbench.backends.emulator.memory.address_space import Heap
from workbench.backends.plan import Plan
from workbench.compiler.kernel import Kernel
from workbench.core.card import EMULATED, EMULATED_TARGET
from workbench.core.finding import Finding
from workbench.core.job import Array, Buffer, Launch, Program
from workbench.core.outcome import Outcome
from workbench.system.progress import Progress, Report


class Emulator:
    card, target, stopwatch, setup = EMULATED, f"sm_{EMULATED_TARGET}", None, None

    def __init__(self, report: Report) -> None:
        self._report, self.notes = report, list[str]()
        self.release()

    def check_alive(self) -> None:
        """Nothing outside can end it."""

    def reset(self, plan: Plan) -> None:
        self._plan, self._heap = plan, Heap(tracks_writes=bool(plan.inspection))
        self._kernels: dict[object, Kernel] = {}
        self._buffers: dict[str, Buffer] = {}
        self._queue: list[tuple[Launch, Kernel]] = []
        self._machines: dict[int, Machine] = {}

    def release(self) -> None:
        self.reset(Plan(0))

    def open_context(self) -> EmulatedContext:
        return EmulatedContext(self._report)

    def turn(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def load(self, program: Program, kernels: Sequence[Kernel], symbols: Sequence[Buffer]) -> None:
        self._kernels |= {(program.module_key, each.name): each for each in kernels}
        self._heap.symbols = symbols

    def allocate(self, buffer: Buffer) -> None:
        self._report(Progress("Making room"))
        self._heap.allocate(buffer)
        self._buffers[buffer.name] = buffer

    def free(self, name: str) -> None:
        del self._buffers[name], self._heap.buffers[name]

    def copy_in(self, name: str, array: Array) -> None:
        self._heap.buffers[name].data[: array.nbytes] = np.ascontiguousarray(array).reshape(-1).view(np.uint8)

    def copy_out(self, name: str) -> Array:
        if name in self._buffers:
            return self._buffers[name].from_bytes(self._heap.buffers[name].data)
        symbol = next(each for each in self._heap.symbols if each.name == name)
        return symbol.from_bytes(self._heap.symbol_regions[name].data)

    def launch(self, launch: Launch) -> None:
        self._queue.append((launch, self._kernels[launch.program.module_key, launch.kernel]))

    def synchronize(self) -> Outcome:
        queued, self._queue = self._queue, []
        return Emulation(self._heap, queued, self._plan, self._report, self._machines).run()

    def is_written(self, name: str) -> bool:
        return self._heap.buffers[name].changed

    def stray_writes(self, labels: Mapping[str, str]) -> list[Finding]:
        """None: here they are caught as they happen."""
        return []
