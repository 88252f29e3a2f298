"""What barriers and warp collectives have in common: they run once all their threads have arrived."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.emulator.decoding import Control, Reader
from workbench.emulator.group import Frame, Group
from workbench.model.job import Array

if TYPE_CHECKING:
    from workbench.emulator.batch import Batch
    from workbench.emulator.flow import Block
    from workbench.emulator.rendezvous import Party
    from workbench.emulator.scheduler import Scheduler


class Meeting(Control):
    kind: str
    within_warp: bool
    operands: Sequence[Reader]
    results: Sequence[str] = ()

    def run(self, group: Group, block: "Block", scheduler: "Scheduler") -> "Block | None":
        batch, lanes = group.batch, group.lanes
        operands = [read(group) for read in self.operands]
        if self.can_start(batch, lanes, operands):
            group.update(zip(self.results, self.hold(batch, group.frame, lanes, operands), strict=False))
            return block.successors[0]
        scheduler.rendezvous.wait(group, block, self, operands)
        return None

    @abstractmethod
    def can_start(self, batch: "Batch", lanes: Array, operands: list[Array]) -> bool:
        """Whether these lanes need nobody else."""

    @abstractmethod
    def complete(self, batch: "Batch", lanes: Array, operands: list[Array]) -> Array:
        """For each of the waiting lanes, whether everyone that it waits for is among them or has exited."""

    @abstractmethod
    def hold(self, batch: "Batch", frame: Frame, lanes: Array, operands: list[Array]) -> Sequence[Array]:
        """Runs the instruction for these lanes, which are in order, and gives its results."""

    @abstractmethod
    def report_deadlock(self, batch: "Batch", party: "Party") -> None: ...

    def check_parties(self, batch: "Batch", parties: list["Party"]) -> None:
        """Sees who is about to meet from different places in the code."""
