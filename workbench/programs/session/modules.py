"""A program's device code: its kernels with their attributes, and its __device__ and __constant__ variables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from workbench.backends.context import Error
from workbench.compiler.front_end import nearest_architecture
from workbench.compiler.kernel import Kernel, Module, compile_module
from workbench.compiler.launch_checks import warps_with_registers
from workbench.compiler.resources import Resources
from workbench.compiler.source.flattening import FlatSource
from workbench.core.attributes import SHARED_BYTES_WITHOUT_OPT_IN
from workbench.core.card import EMULATED, EMULATED_TARGET, WARP, Card
from workbench.core.finding import Finding, Rejected, with_fixed_launch
from workbench.core.job import Program
from workbench.programs.session.calls import Failure
from workbench.programs.session.memory import Allocation, Kind
from workbench.programs.sites import Site
from workbench.runner.host import Host
from workbench.runner.worker import SECONDS_TO_PREPARE
from workbench.runner.workspace import Workspace

if TYPE_CHECKING:
    from workbench.programs.session.session import Session

_MAX_DYNAMIC_SHARED = 8
_ON_SHARED = " The launch gives its dynamic shared memory, in bytes, after its grid and its block."


@dataclass(eq=False)
class Loaded:
    module: Module
    source: FlatSource
    symbols: dict[str, Allocation] = field(default_factory=dict)
    twins: Mapping[str, str | None] = field(default_factory=dict)


@dataclass(eq=False)
class Function:
    loaded: Loaded
    kernel: Kernel
    most_dynamic_shared: int

    @property
    def name(self) -> str:
        """Without the cast that tells it from its overloads."""
        return re.sub(r"^static_cast<.*>\(&(.*)\)$", r"\1", self.kernel.name)


def placed_in(finding: Finding, source: FlatSource) -> Finding:
    """A finding in a flattened source, with its lines as their own files have them."""
    (finding,) = with_fixed_launch([finding], "", "" if finding.kind == "compile" else _ON_SHARED)
    file, line = source.origin(finding.line or len(source.origins))

    def own(mention: re.Match[str]) -> str:
        return Site(*source.origin(int(mention[1]))).seen_from(file)

    is_elsewhere = finding.message.startswith("In ")
    message = finding.message if is_elsewhere else re.sub(r"\bline (\d+)", own, finding.message)
    return replace(finding, message=message, line=finding.line and line, file=file)


def _compiled_for(program: Program, kernels: Sequence[str], card: Card) -> Module:
    return compile_module(program, kernels, f"sm_{EMULATED_TARGET if card == EMULATED else nearest_architecture(card)}")


def compiled(workspace: Workspace, program: Program, kernels: Sequence[str], card: Card, source: FlatSource) -> Module:
    """Raises Rejected."""
    try:
        return workspace.call(SECONDS_TO_PREPARE, Host.compile, _compiled_for, program, kernels, card)
    except Rejected as rejection:
        raise Rejected(*(placed_in(each, source) for each in rejection.findings)) from None


class Modules:
    def __init__(self, session: "Session") -> None:
        self._session, self.by_number = session, dict[int, Loaded]()
        self._functions: dict[tuple[Loaded, str], Function] = {}
        self._twins: dict[int, Allocation] = {}

    def load(self, program: Program, kernels: Sequence[str], source: FlatSource) -> Loaded:
        session = self._session
        module = compiled(session.workspace, program, kernels, session.device.card, source)
        for each in module.warnings:
            session.add(placed_in(each, source))
        loaded = Loaded(module, source)
        try:
            addresses = session.context.load(module)
        except Rejected as rejection:
            raise Rejected(*(placed_in(each, source) if each.line else each for each in rejection.findings)) from None
        for name, address in addresses.items():
            loaded.symbols[name] = Allocation(
                module.key_of(name), Kind.SYMBOL, address, module.symbols[name].nbytes, Site()
            )
            session.memory.add(loaded.symbols[name])
        return loaded

    def function(self, loaded: Loaded, name: str) -> Function:
        if (loaded, name) not in self._functions:
            kernel = loaded.module.kernels[name]
            self._functions[loaded, name] = Function(
                loaded, kernel, SHARED_BYTES_WITHOUT_OPT_IN - kernel.static_shared_bytes
            )
        return self._functions[loaded, name]

    def of_twin(self, twin: Sequence[Any]) -> Function:
        """The kernel that a program names by its module's number and its twin."""
        if (loaded := self.by_number.get(twin[0])) is None or twin[1] not in loaded.twins:
            raise Failure(
                Error.InvalidDeviceFunction, f"{self._session.site.call} is given a function that is no kernel."
            )
        if (name := loaded.twins[twin[1]]) is None:
            self._session.refuse("A kernel that takes a lambda, or a type declared inside a function,")
        return self.function(loaded, name)

    def register_symbol(self, number: int, name: str, twin: int, nbytes: int, is_managed: bool) -> None:
        self._twins[twin] = allocation = self.by_number[number].symbols[name]
        if is_managed:
            allocation.host_address, allocation.is_mirrored = twin, True
            self._session.memory.add(allocation)

    def symbol_named_by(self, twin: int) -> Allocation | None:
        """The variable that host code means, if this is the address that it has there."""
        return self._twins.get(twin)

    def symbol_address(self, twin: int) -> int:
        return self._symbol(twin).address

    def symbol_size(self, twin: int) -> int:
        return self._symbol(twin).nbytes

    def copy_to_symbol(
        self, twin: int, source: int, nbytes: int, offset: int, direction: int, stream: int | None = None
    ) -> None:
        self._session.copies.copy(self._within(twin, offset), source, nbytes, direction, stream)

    def copy_from_symbol(
        self, target: int, twin: int, nbytes: int, offset: int, direction: int, stream: int | None = None
    ) -> None:
        self._session.copies.copy(target, self._within(twin, offset), nbytes, direction, stream)

    def set_attribute(self, twin: Sequence[Any], which: int, value: int) -> None:
        if which == _MAX_DYNAMIC_SHARED:
            self.allow_shared(self.of_twin(twin), value)

    def allow_shared(self, function: Function, nbytes: int) -> None:
        if not 0 <= nbytes <= self._session.device.card.shared_bytes_per_block - function.kernel.static_shared_bytes:
            raise Failure(Error.InvalidValue)
        function.most_dynamic_shared = nbytes

    def describe(self, twin: Sequence[Any]) -> tuple[int, ...]:
        """The fields of cudaFuncAttributes that api.cpp asks for."""
        function, architecture = self.of_twin(twin), self._session.device.card.architecture
        kernel, threads = function.kernel, self.most_threads(function)
        return (
            kernel.registers or 0,
            kernel.static_shared_bytes,
            threads,
            function.most_dynamic_shared,
            architecture,
            architecture,
        )

    def most_threads(self, function: Function) -> int:
        card, kernel = self._session.device.card, function.kernel
        by_registers = WARP * warps_with_registers(kernel.registers or 1, card.registers_per_block)
        return min(card.threads_per_block, kernel.launch_bound or card.threads_per_block, by_registers)

    def occupancy(self, twin: Sequence[Any], threads: int, shared: int) -> int:
        return self.resident_blocks(self.of_twin(twin), threads, shared)

    def resident_blocks(self, function: Function, threads: int, shared: int) -> int:
        if threads < 1:
            raise Failure(Error.InvalidValue)
        kernel = function.kernel
        resources = Resources(
            self._session.device.card,
            -(-threads // WARP),
            kernel.registers or 1,
            kernel.static_shared_bytes + shared,
            0,
            0,
        )
        return min(resources.blocks_allowed.values()) * (threads <= self.most_threads(function))

    def _symbol(self, twin: int) -> Allocation:
        if twin not in self._twins:
            said = (
                f"{self._session.site.call} needs a __device__ or __constant__ variable itself, "
                "with no & and no quotes."
            )
            raise Failure(Error.InvalidSymbol, said)
        return self._twins[twin]

    def _within(self, twin: int, offset: int) -> int:
        if offset >= (symbol := self._symbol(twin)).nbytes:
            said = f"{self._session.site.call} starts at byte {offset:,} of {symbol.name}, which has {symbol.nbytes:,}."
            raise Failure(Error.InvalidValue, said, "out-of-bounds")
        return symbol.address + offset
