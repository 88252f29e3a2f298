"""A job's workloads. Its buffers hold zeros, which cost nothing, unless their contents steer a kernel."""

import contextlib
import time
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from workbench.backends.emulator import instructions  # noqa: F401 (it registers the decoders)
from workbench.backends.emulator.execution.batch import OutOfTime
from workbench.backends.emulator.execution.decoding import unsupported
from workbench.backends.emulator.execution.latch import Latch
from workbench.backends.emulator.execution.machine import Machine
from workbench.backends.emulator.memory.address_space import Heap
from workbench.backends.emulator.memory.regions import Region
from workbench.backends.emulator.metering.caches import Caches
from workbench.backends.emulator.metering.chains import Chains
from workbench.backends.emulator.metering.choosing import choose
from workbench.backends.emulator.metering.expansions import expansions_of
from workbench.backends.emulator.metering.meter import Meter
from workbench.backends.emulator.ptx.syntax import Unsupported
from workbench.compiler.kernel import Kernel
from workbench.compiler.resources import Resources
from workbench.core.card import WARP
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Job, Launch
from workbench.core.profile import Profile
from workbench.core.workload import Work, Workload
from workbench.system.progress import Phase, Progress, Report

_LANES, _MOST_BLOCKS = 4096, 32
# Blocks that differ by this share of their mean are sampled again, more widely, if that is quick.
_UNEVEN, _MOST_UNEVEN_BLOCKS, _EFFORT_FOR_UNEVEN = 0.15, 128, 4e8
_FRESH_LAUNCHES = 16
_MOST_LANES_RUN_WHOLE = 1 << 16


class ContentsNeeded(Exception):
    """A kernel is steered by a buffer whose contents were withheld. The argument is its name."""


class Sampler:
    def __init__(self, job: Job, withheld: Collection[str], profile: Profile, seconds: float, report: Report) -> None:
        self._job, self._withheld, self._profile, self._report = job, withheld, profile, report
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        self._warm, self._has_leapt, self._has_met_rubbish = set[str](), False, False
        self._incomplete: set[str] = set()
        """The buffers that were written by a launch of which only a part ran."""

    def workloads(self, kernels: Sequence[Kernel], resources: Sequence[Resources]) -> list[Workload]:
        """Raises Rejected and ContentsNeeded. A fault may be a short cut's doing, so it is sought again with fewer."""
        try:
            try:
                return self._all(kernels, resources, may_leap=True)
            except Rejected as rejection:
                if not (self._has_leapt or self._has_met_rubbish):
                    raise
                with contextlib.suppress(OutOfTime):
                    return self._all(kernels, resources, may_leap=False)
                raise rejection from None
        except MemoryError:
            size = sum(each.nbytes for each in self._job.buffers) / 1e9
            raise Rejected(Finding("launch", f"This machine cannot reserve the arrays' {size:.0f} GB.")) from None
        except Unsupported as error:
            raise Rejected(unsupported(str(error))) from None
        except OutOfTime as stop:
            said = f"A few blocks took the emulator over {self._seconds:g} s, in a loop whose rounds it cannot count."
            raise Rejected(Finding("timeout", said, line=stop.line)) from None

    def _all(self, kernels: Sequence[Kernel], resources: Sequence[Resources], may_leap: bool) -> list[Workload]:
        heap, known, workloads = self._heap(), dict[object, list[Workload]](), []
        for launch, kernel, own in zip(self._job.launches, kernels, resources, strict=True):
            alike = known.setdefault((kernel.entry, launch.grid, launch.block), [])
            if len(alike) < _FRESH_LAUNCHES:
                alike.append(self._evened(heap, launch, kernel, own, may_leap))
            workloads.append(alike[-1])
        return workloads

    def _heap(self) -> Heap:
        heap = Heap(tracks_writes=False)
        heap.symbols, self._warm, self._incomplete = self._job.symbols, set(), set()
        for each in self._job.buffers:
            zeros = replace(
                each, shape=(0,), contents=np.zeros(0, each.dtype), spare_elements=each.nbytes // each.dtype.itemsize
            )
            heap.allocate(zeros if each.contents is None else each)
            heap.buffers[each.name].key, heap.buffers[each.name].shape = each.name, each.shape
        return heap

    def _evened(self, heap: Heap, launch: Launch, kernel: Kernel, resources: Resources, may_leap: bool) -> Workload:
        lanes = resources.warps_per_block * WARP
        count, warm = max(1, min(_LANES // lanes, _MOST_BLOCKS)), self._warm
        if self._has_met_rubbish and launch.blocks * lanes <= _MOST_LANES_RUN_WHOLE:
            count = launch.blocks
        workload, unevenness, effort = self._sampled(heap, launch, kernel, resources, may_leap, count)
        more = int(min(_MOST_UNEVEN_BLOCKS, 8 * _LANES // lanes, count * _EFFORT_FOR_UNEVEN / effort))
        if unevenness > _UNEVEN and launch.blocks > count + 4 and more > 2 * count and len(self._job.launches) == 1:
            self._warm = warm
            workload, unevenness, _ = self._sampled(self._heap(), launch, kernel, resources, may_leap, count := more)
        is_doubtful = unevenness > _UNEVEN and launch.blocks > count + 4 and not workload.doubts
        return replace(
            workload, doubts=(*workload.doubts, *["its blocks differ, and only some were run"] * is_doubtful)
        )

    def _sampled(
        self, heap: Heap, launch: Launch, kernel: Kernel, resources: Resources, may_leap: bool, count: int
    ) -> tuple[Workload, float, int]:
        """With how much the blocks differ, and the effort that it took."""
        machine, steered = Machine(heap, launch, kernel, bytearray()), dict[str, str | None]()
        if machine.is_for_hopper:
            raise Rejected(Finding("unsupported", "The time model does not know wgmma, bulk copies or clusters."))
        machine.deadline = self._deadline
        machine.pulse = lambda: self._report(Progress("Estimating", phase=Phase.EXECUTING))

        def on_steering(region: Region) -> None:
            if region.key in self._withheld:
                raise ContentsNeeded(region.key)
            steered[region.name] = region.key

        controls = (block.control for routine in machine.routines.values() for block in routine.blocks)
        waits_for_others = any(isinstance(each, Latch) and each.polls for each in controls)
        sample = choose(launch.grid, launch.blocks if launch.is_cooperative else count, waits_for_others)
        meter = Meter(machine, sample.weights, self._profile.rates, may_leap, on_steering)
        try:
            machine.run(sample.blocks, [meter])
            if errors := [each for each in machine.findings.summary() if each.severity == "error"]:
                raise Rejected(*errors)
        except Rejected:
            if not (rubbish := sorted(name for name, key in steered.items() if key in self._incomplete)):
                raise
            self._has_met_rubbish = True
            said = f"{kernel.name} depends on what an earlier launch puts in {rubbish[0]}, and only some of that ran."
            raise Rejected(Finding("unsupported", said)) from None
        finally:
            self._has_leapt |= bool(meter.leaps)
        if len(sample.blocks) < launch.blocks or meter.leaps:
            self._incomplete |= {name for name, each in heap.buffers.items() if each.changed}
        expansions = {block: own for each in machine.routines.values() for block, own in expansions_of(each).items()}
        for block, (warps, lanes) in meter.counts.items():
            for op, expansion in zip(block.decoded, expansions[block], strict=True):
                for work, amount in expansion.work.items():
                    meter.work[work][op.line] += amount * warps
                meter.work[Work.FLOPS][op.line] += op.flops * lanes
                meter.work[Work.PTX][op.line] += warps
                meter.work[Work.IDLE_ISSUE][op.line] += expansion.slots * (warps - lanes / WARP)
        card, rates = self._profile.card, self._profile.rates
        fitting = max(1, min(resources.blocks_allowed.values()))
        resident = min(fitting, -(-launch.blocks // card.multiprocessors))
        l1_bytes = max(rates.l1_bytes / 10, rates.l1_bytes - fitting * (resources.shared_bytes + 1024))
        caches = Caches(meter, sample, launch.grid, self._profile, resident, l1_bytes, self._warm)
        if launch is self._job.launches[0]:
            caches.charge_evictions()
        caches.charge_local_memory(min(resources.local_bytes, machine.memory.stack.size) * machine.lanes_per_block)
        self._warm = caches.left_in_l2()
        cycles, waits = Chains(meter, expansions, rates, machine.has_barriers).charge(sample.weights)
        mean = max(1e-9, float(cycles @ sample.weights) / launch.blocks)
        is_partial = len(sample.blocks) < launch.blocks or meter.leaps or len(self._job.launches) > 1
        doubts = [
            f"its time depends on what {' and '.join(sorted(steered))} holds, of which only a part was seen"
        ] * bool(steered and is_partial)
        doubts += ["it spills registers, which is not counted"] * bool(resources.spilled_bytes)
        doubts += ["clang counts no registers, so they are taken not to limit occupancy"] * (not resources.registers)
        workload = Workload(
            kernel.name,
            launch.blocks,
            resources.warps_per_block,
            fitting,
            {work: {line: float(each) for line, each in lines.ranked().items()} for work, lines in meter.work.items()},
            sum(each.slots for block in meter.counts for each in expansions[block]),
            waits,
            machine.has_barriers,
            max(1, float(cycles.max()) / mean),
            tuple(doubts),
        )
        # Where the grid is larger than its work, only the first block of the sample may have had any.
        unevenness = 1 if workload.longest_block > 2 else float(cycles[sample.spread].std()) / mean
        return workload, unevenness, max(1, machine.effort)
