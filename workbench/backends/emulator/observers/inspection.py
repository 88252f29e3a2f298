"""Which observers watch a launch. A new checker is added here."""

from workbench.backends.emulator.execution.machine import Machine
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.observers.async_proxy import AsyncProxy
from workbench.backends.emulator.observers.happens_before import HappensBefore
from workbench.backends.emulator.observers.mbarriers import Mbarriers
from workbench.backends.emulator.observers.profiler import Profiler
from workbench.backends.emulator.observers.races import RaceChecker
from workbench.backends.emulator.observers.remote_memory import RemoteMemory
from workbench.backends.emulator.observers.skipped_barriers import SkippedBarriers
from workbench.backends.emulator.observers.speculation import Speculation
from workbench.backends.emulator.observers.unset_values import UnsetValues
from workbench.backends.emulator.observers.unwritten_reads import UnwrittenReads
from workbench.backends.emulator.observers.warpgroups import Warpgroups

_MOST_BLOCKS = 1 << 20
# The race checker keeps about eight bytes for each byte that may be written.
_MOST_WRITTEN_BYTES = 64 << 20


def always(machine: Machine) -> list[Observer]:
    """The observers that cost little enough to watch every block."""
    return [SkippedBarriers()] if machine.has_barriers else []


def inspectors(machine: Machine, profiler: Profiler, sees_all_global_writes: bool) -> tuple[list[Observer], bool]:
    """The observers of inspected blocks, and whether there is room for them to watch the whole launch."""
    profiler.start_launch(machine.kernel_name, machine.launch)
    order, routines = HappensBefore(min(machine.launch.blocks, _MOST_BLOCKS)), machine.routines.values()
    races = RaceChecker(machine, order)
    checkers = [UnsetValues(routines), UnwrittenReads(routines, sees_all_global_writes), races]
    fits = machine.launch.blocks <= _MOST_BLOCKS and sum(each.size for each in races.written) <= _MOST_WRITTEN_BYTES
    of_hopper: list[Observer] = [AsyncProxy(routines)] if machine.has_products or machine.has_bulk_copies else []
    of_hopper += [Warpgroups(routines)] if machine.has_products else []
    of_hopper += [Mbarriers(order)] if machine.has_mbarriers else []
    of_hopper += [RemoteMemory()] if machine.maps_addresses else []
    return [profiler, order, Speculation(routines, order, checkers), *checkers, *of_hopper], fits
