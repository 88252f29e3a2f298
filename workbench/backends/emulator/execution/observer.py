"""How the interpreter tells of what a launch does. It knows no observer by name."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.backends.emulator.execution.group import Frame, Group
from workbench.backends.emulator.memory.access import Access
from workbench.backends.emulator.memory.site import Site
from workbench.backends.emulator.ptx.syntax import Instruction
from workbench.core.job import Array

if TYPE_CHECKING:
    from workbench.backends.emulator.execution.batch import Batch
    from workbench.backends.emulator.execution.decoding import Step
    from workbench.backends.emulator.execution.flow import Block


class Observer:
    """Overrides the events that it wants. It may report findings through the batch, and changes no result."""

    breakpoints: Sequence[tuple["Block", int, "Step"]] = ()
    """Functions to call just before the step at a position in a block. Other steps pay nothing for them.

    They see the registers of the step before, even those that nothing else will read.
    """

    def start_batch(self, batch: "Batch") -> None:
        """Later events' lanes are of this batch."""

    def finish_batch(self) -> None:
        """All its threads have ended, without a fault."""

    def executed(self, group: Group, block: "Block") -> None:
        """The group is about to run a basic block."""

    def accessed(self, access: Access, values: list[Array] | None = None) -> None:
        """A load, an atomic, or a store of these values is about to take effect."""

    def updated(self, access: Access, found: Array) -> None:
        """An atomic has taken effect, and each lane found these bits."""

    def copy_started(self, access: Access) -> None:
        """An asynchronous copy may write here from now on. It is `accessed` at its wait."""

    def bulk_copy_started(self, access: Access, origins: Array) -> None:
        """The same for the copy engine. Each piece is that one of those that it has just read, or with -1 zeros."""

    def barrier(self, lanes: Array, frame: Frame, instruction: Instruction, for_whole_block: bool) -> None:
        """The lanes pass a __syncthreads, or a named barrier."""

    def warp_sync(self, lanes: Array, masks: Array) -> None:
        """The lanes pass a __syncwarp."""

    def shuffled(self, lanes: Array, sources: Array) -> None:
        """Each lane takes a value from its source, another lane of the batch."""

    def pooled(self, lanes: Array, masks: Array | None) -> None:
        """The lanes vote or reduce: those of a warp with one mask, or without masks those of a block."""

    def fence(self, lanes: Array, within_block: bool = False) -> None:
        """The lanes pass a memory fence."""

    def mbarrier_set_up(self, access: Access) -> None:
        """The lanes set up these barriers in shared memory."""

    def mbarrier_used(self, access: Access) -> None:
        """The lanes are about to arrive at those barriers, test them, or name them in a copy."""

    def signalled(self, site: Site, lanes: Array) -> None:
        """The lanes arrive at a barrier in shared memory or at their cluster's, or test one."""
