"""What every device offers. A job is a list of these calls: see `calls`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from workbench.backends.context import Context
from workbench.backends.plan import Plan
from workbench.compiler.kernel import Kernel
from workbench.core.card import Card
from workbench.core.finding import Finding
from workbench.core.job import Array, Buffer, Launch, Program
from workbench.core.outcome import Outcome
from workbench.core.setup import Setup
from workbench.core.timing import Timing


class OutOfMemory(Exception):
    def __init__(self, free_bytes: int) -> None:
        self.free_bytes = free_bytes


class Stopwatch(Protocol):
    def time(self, give_up_us: float) -> tuple[Timing, list[str]]:
        """Time the launches since the last reset, each repeat from the same contents. Gives notes too."""

    def time_library(
        self, routes: Mapping[str, Callable[..., Any]], values: Mapping[str, Any]
    ) -> tuple[dict[str, Timing], Array]:
        """Time each of PyTorch's routes as kernels are timed. Gives the first route's first output too."""


class Backend(Protocol):
    """A device, as a worker process drives it. Buffers go by name. Any call may raise Rejected."""

    card: Card
    target: str
    """The architecture that kernels are compiled for, before `load`."""
    notes: list[str]
    """What every run on it should say."""

    @property
    def setup(self) -> Setup | None:
        """How kernels reach a real card."""

    @property
    def stopwatch(self) -> Stopwatch | None: ...

    def check_alive(self) -> None:
        """Raise if this process can no longer use the device."""

    def reset(self, plan: Plan) -> None:
        """Forget the last job's modules, buffers and launches."""

    def release(self) -> None:
        """Give back all memory, even copies of arrays that a workspace keeps for further jobs."""

    def open_context(self) -> Context:
        """A fresh context for a whole program. It lasts until `release`."""

    def turn(self) -> AbstractContextManager[None]:
        """Have the device alone. Every call that moves data or runs a kernel is made within a turn."""

    def load(self, program: Program, kernels: Sequence[Kernel], symbols: Sequence[Buffer]) -> None:
        """Load a fresh module with these kernels, and give the symbols their contents."""

    def allocate(self, buffer: Buffer) -> None:
        """Make a buffer that starts with its contents, or else unwritten. May raise OutOfMemory."""

    def free(self, name: str) -> None: ...

    def copy_in(self, name: str, array: Array) -> None: ...

    def copy_out(self, name: str) -> Array:
        """A buffer's or a symbol's contents. They may be a view that the next launch changes."""

    def launch(self, launch: Launch) -> None:
        """Queue a launch of a loaded kernel."""

    def synchronize(self) -> Outcome:
        """Run the queued launches, up to the first fault."""

    def is_written(self, name: str) -> bool:
        """Whether a buffer may differ from what it started with."""

    def stray_writes(self, labels: Mapping[str, str]) -> list[Finding]:
        """Writes beside the buffers that `synchronize` did not catch. `labels` renames buffers for the messages."""
