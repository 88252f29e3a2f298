"""The mock's card: memory, modules and one queue of work, on the emulator."""

import collections
import ctypes
import itertools
import math
import os
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from mock_driver.images import Refused
from workbench.backends.context import Error, Span
from workbench.backends.emulator.context import EmulatedContext
from workbench.backends.emulator.ptx.parser import parse
from workbench.backends.plan import Plan
from workbench.compiler.kernel import compile_module
from workbench.core.job import Launch, Program

_WATCHDOG_EFFORT, _EFFORT_PER_US, _LAUNCH_US = 5e7, 1e5, 3.0
# On Windows the watchdog resets the card, which ends every process's context. This file tells the others.
_RESETS = Path(os.environ["MOCK_RESETS"]) if "MOCK_RESETS" in os.environ else None


def _resets():
    return _RESETS.read_text() if _RESETS and _RESETS.exists() else ""


def host_bytes(address, nbytes):
    return np.ctypeslib.as_array((ctypes.c_uint8 * nbytes).from_address(address))


@dataclass
class Function:
    program: Program
    entry: str
    parameters: list
    static_shared: int
    most_dynamic_shared: int


class MockCard:
    def __init__(self, card):
        self.card, self.memory, self.fault, self.clock = card, EmulatedContext(lambda progress: None), 0, 0.0
        self._resets = _resets()
        self.queue = collections.deque()
        """Work waits here until the host does, so a kernel may wait for a flag that the host sets later."""
        self.sizes, self.mapped, self._freed, self._numbers = {}, {}, [], itertools.count()
        self._template = compile_module(Program('extern "C" __global__ void k(char c) {}'), ["k"], "compute_80")

    def allocate(self, nbytes):
        while self._freed and not self.queue:
            self.memory.free(self._freed.pop())
        if nbytes > self.free_bytes():
            raise Refused(Error.MemoryAllocation)
        address = self.memory.allocate(name := str(next(self._numbers)), nbytes, False)
        self.sizes[address] = name, nbytes
        return address

    def free(self, address):
        """Later, since the garbage collector may call this in the middle of a kernel."""
        self._freed.append(self.sizes.pop(address)[0])

    def free_bytes(self):
        return (
            self.card.memory_bytes - int(os.environ.get("MOCK_TAKEN_BYTES", 0)) - sum(n for _, n in self.sizes.values())
        )

    def write(self, address, nbytes, raw):
        if nbytes:
            self.memory.write(Span(address, nbytes), raw)

    def read(self, address, nbytes):
        return self.memory.read(Span(address, nbytes)).copy()

    def load(self, ptx):
        """The module's kernels, and each variable's address and size."""
        parsed, program, kernel = parse(ptx), Program(f"// {next(self._numbers)}"), self._template.kernels["k"]
        entries = {name: each for name, each in parsed.functions.items() if each.is_kernel}
        variables = {each.name: each.nbytes for each in parsed.variables if each.space in ("global", "const")}
        kernels = {
            name: replace(kernel, name=name, entry=name, ptx=ptx, parameters=kernel.parameters * len(each.parameters))
            for name, each in entries.items()
        }
        symbols, compilation = {e: SimpleNamespace(entry=e) for e in variables}, SimpleNamespace(ptx=ptx)
        addresses = self.memory.load(
            replace(self._template, program=program, kernels=kernels, symbols=symbols, compilation=compilation)
        )
        functions = {}
        for name, each in entries.items():
            shared = sum(variable.nbytes for variable in each.variables if variable.space == "shared")
            functions[name] = Function(program, name, each.parameters, shared, 48 * 1024 - shared)
        return functions, {name: (addresses[name], nbytes) for name, nbytes in variables.items()}

    def launch(self, function, grid, block, shared, values, is_cooperative):
        if shared > function.most_dynamic_shared or math.prod(block) > self.card.threads_per_block:
            raise Refused(Error.InvalidValue)
        arguments = tuple(map(np.void, values))
        launch = Launch(function.program, function.entry, grid, block, arguments, shared, is_cooperative=is_cooperative)
        self.queue.append(lambda: self._run(launch))

    def drain(self):
        while self.queue and not self.fault:
            self.queue[0]()
            self.queue.popleft()
        if self._resets != _resets():
            self.fault = self.fault or Error.LaunchFailure
        if self.fault:
            raise Refused(self.fault)

    def _run(self, launch):
        for address, on_host in self.mapped.values():
            self.write(address, len(on_host), on_host)
        plan = Plan(math.inf, effort=_WATCHDOG_EFFORT if self.card.has_watchdog else math.inf)
        executed = self.memory.execute(launch, plan, (), False)
        for address, on_host in self.mapped.values():
            on_host[:] = self.read(address, len(on_host))
        os.write(1, executed.outcome.stdout.encode())
        self.clock += _LAUNCH_US + executed.outcome.effort / _EFFORT_PER_US
        is_late = any(each.kind == "timeout" for each in executed.outcome.findings)
        self.fault = Error.LaunchTimeout if is_late else executed.error
        if is_late and _RESETS:
            _RESETS.write_text(_resets() + ".")
