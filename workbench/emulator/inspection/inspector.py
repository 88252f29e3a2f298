"""The inspection of one launch. Instructions tell it what they do."""

from typing import TYPE_CHECKING

from workbench.emulator.access import Access
from workbench.emulator.inspection.order import Order
from workbench.emulator.inspection.races import Races
from workbench.emulator.inspection.speculation import Speculation
from workbench.emulator.inspection.tally import Tally
from workbench.emulator.inspection.targets import first_guesses, parameters_never_written
from workbench.emulator.inspection.unset import stores_of_unset_values
from workbench.emulator.inspection.unwritten import Unwritten, report_unset
from workbench.emulator.memory import ARRIVING
from workbench.model.job import Array

if TYPE_CHECKING:
    from workbench.emulator.batch import Batch
    from workbench.emulator.machine import Machine

MOST_BLOCKS = 1 << 20
# The race checker keeps about eight bytes for each byte that may be written.
_MOST_WRITTEN_BYTES = 64 << 20


class Inspector:
    def __init__(self, machine: "Machine", tally: Tally) -> None:
        self.tally, self.order = tally, Order(min(machine.launch.blocks, MOST_BLOCKS))
        self.sees_all_global_writes = True
        tally.start_launch(machine.kernel_name, machine.launch)
        callees = [each for each in machine.routines.values() if each is not machine.kernel]
        harmless = parameters_never_written(machine.kernel, callees)
        written = {region for name, region in machine.pointed_at.items() if name not in harmless}
        # The shared memory that belongs to no variable is the driver's, and its races are the library's own.
        reserved = {region for region in machine.memory.shared if region.variable is None}
        self._races = Races(self.order, set(machine.pointed_at.values()) - written | reserved)
        self._can_race = machine.launch.blocks * machine.launch.threads_per_block > 1
        self.fits_in_memory = sum(region.size for region in written) <= _MOST_WRITTEN_BYTES
        self._speculation = Speculation(machine.routines.values(), self.order, self._check)
        self._guesses = {site for routine in machine.routines.values() for site in first_guesses(routine)}
        self._unwritten = Unwritten(machine.routines.values())
        self._unset = {
            site: line
            for routine in machine.routines.values()
            for site, line in stores_of_unset_values(routine).items()
        }

    def start_batch(self, batch: "Batch") -> None:
        self._batch = batch
        for part in (self.tally, self.order, self._races, self._speculation):
            part.start_batch(batch)

    def barrier(self, lanes: Array, line: int | None) -> None:
        everyone = len(lanes) == self._batch.living
        self.order.barrier(lanes, everyone)
        self._races.barrier(lanes, everyone, line)

    def accessed(self, access: Access, values: list[Array] | None = None) -> None:
        """Called before the access takes effect."""
        space = access.region.space
        if space in ("global", "shared"):
            self.tally.accessed(access)
            if access.site in self._speculation.sites:
                self._speculation.postpone(access)
            else:
                self._check(access, values)
        elif space == "local" and access.site.verb == "reads":
            self._unwritten.check(self._batch, access)

    def _check(self, access: Access, values: list[Array] | None = None) -> None:
        if access.site in self._unset:
            report_unset(self._batch, access, self._unset[access.site])
        if access.site.verb != "writes" and (access.region.space == "shared" or self.sees_all_global_writes):
            self._unwritten.check(self._batch, access)
        if self._can_race and access.site not in self._guesses:
            self._races.check(access, values)

    def copy_started(self, access: Access) -> None:
        """From now on the copy may land, so it races with earlier reads. It counts as a write when it does land."""
        self._races.check(access, None, remember=False)
        access.mark(ARRIVING)
