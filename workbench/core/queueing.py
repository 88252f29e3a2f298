"""A launch's time from its workload: the resources that it keeps busy, and the waiting that other warps do not hide."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from workbench.core.profile import Profile
from workbench.core.tally import Tally
from workbench.core.workload import ByLine, Work, Workload

LAUNCH, BLOCKS, WAITING, CHAINS, TAIL = (
    "launch",
    "starting blocks",
    "latency",
    "dependent instructions",
    "uneven blocks",
)
ISSUE, DIVERGENCE, FLOAT, INTEGER = "instructions", "divergence", "float arithmetic", "integer arithmetic"
DOUBLE, SPECIAL, TENSOR = "double arithmetic", "special functions", "tensor cores"
SHARED, BANKS, L1, SCATTER = "shared memory", "bank conflicts", "L1 cache", "uncoalesced access"
ATOMICS, L2, DRAM = "atomics", "L2 cache", "DRAM"

# Resources overlap nearly, but not quite: two that are equally busy take 2 ** (1 / this) times as long as one.
_OVERLAP, _OVERLAP_OF_STARTS = 6, 5
# Resources share the blame for their time by this power of how busy each is.
_BLAME = 4
_MOST_PARTS, _ROUNDS_TO_SETTLE, _BUSIEST = 64, 6, 0.9

Costs = dict[str, Tally[int | None]]
"""Microseconds by cause and line."""


@dataclass(frozen=True)
class _Resource:
    costs: Costs

    @property
    def us(self) -> float:
        return sum(each.total() for each in self.costs.values())


def launch_costs(workload: Workload, profile: Profile, without: str | None = None) -> Costs:
    """Where its time goes, but for what an empty kernel takes. `without` is a cause that is to cost nothing."""
    card, rates = profile.card, profile.rates
    each_has = -(-workload.blocks // card.multiprocessors)
    resident = max(1, min(workload.resident_blocks, each_has))
    stations = _stations(workload, profile, each_has, without)
    own, memory = (_overlapped(each.us for each in station) / each_has for station in stations)
    per_block = 1 / workload.blocks / rates.cycles_per_us
    chain, wait = (
        workload.total(work) * per_block * (cause != without)
        for work, cause in ((Work.CHAIN_CYCLES, CHAINS), (Work.WAIT_CYCLES, WAITING))
    )
    start = (rates.block_cycles + rates.warp_cycles * workload.warps_per_block) / rates.cycles_per_us
    # A barrier keeps a block's warps in step. Without one they drift apart as they wait, and hide each other's waits.
    apart = 1 if workload.has_barriers else max(1, min(workload.warps_per_block, round(workload.waits / 2)))

    def us(chain: float, idle: float) -> float:
        waves, rest = divmod(each_has, resident)
        pairs = (waves, resident), (bool(rest), rest)
        return sum(n * _wave(blocks, apart, own, memory, chain, idle) for n, blocks in pairs if n)

    # Loads take longer as DRAM gets busier, which in turn leaves it less busy.
    at_rest, dram = wait, stations[1][1].us
    for _ in range(_ROUNDS_TO_SETTLE if dram and wait else 0):
        share = min(_BUSIEST, dram / us(chain, wait + start))
        wait = (wait + at_rest * (1 + rates.crowding * share / (1 - share))) / 2
    busy, computing, running = us(0, 0), us(chain, 0), us(chain, wait)
    starting = _overlapped([us(chain, wait + start), workload.blocks / rates.blocks_per_us], _OVERLAP_OF_STARTS)
    alone = _wave(1, apart, own, memory, chain, wait)
    # The longest block may start at any time, unless all start at once.
    tail = (workload.longest_block - 1) * alone / 2 if each_has > resident else workload.longest_block * alone - running
    costs: Costs = defaultdict(Tally)
    resources = [each for station in stations for each in station]
    whole = sum(each.us**_BLAME for each in resources)
    for resource in resources:
        for cause, lines in resource.costs.items() if resource.us else ():
            costs[cause].add({line: busy * resource.us ** (_BLAME - 1) / whole * each for line, each in lines.items()})
    costs[CHAINS].add(_scaled(workload.work.get(Work.CHAIN_CYCLES, {}), computing - busy))
    costs[WAITING].add(_scaled(workload.work.get(Work.WAIT_CYCLES, {}), running - computing))
    costs[BLOCKS][None] += max(0, starting - start - running) * (without != BLOCKS)
    has_accesses = bool(workload.total(Work.L1_PASSES))
    costs[LAUNCH][None] += rates.first_access_us * has_accesses + rates.fetch_us * workload.instructions
    costs[TAIL][None] += max(0, tail) * (without != TAIL)
    return costs


def _wave(blocks: int, apart: int, own: float, memory: float, chain: float, idle: float) -> float:
    """The time of some blocks on one multiprocessor, as a closed queueing network.

    Each part of a block is at the multiprocessor, at memory, or idle. `own` and `memory` are what a block takes of the
    first two, and `chain` the least that it stays at the first, however alone it is there.
    """
    parts = min(blocks * apart, _MOST_PARTS)
    counts, tiny = np.arange(1, parts + 1), 1e-9
    at_work = np.cbrt((own * blocks * counts / parts) ** 3 + chain**3) + tiny
    stays = np.array([at_work / counts, np.full(parts, memory * blocks / parts + tiny), (idle + tiny) / counts])
    unit = stays[:, -1].max()  # in which the products neither overflow nor vanish
    first, second, third = np.cumprod(np.pad(stays / unit, ((0, 0), (1, 0)), constant_values=1), axis=1)
    ways = np.convolve(np.convolve(first, second), third)
    return float(parts * unit * ways[parts] / ways[parts - 1])


def _overlapped(times: Iterable[float], power: float = _OVERLAP) -> float:
    return float(sum(each**power for each in times) ** (1 / power))


def _scaled(lines: ByLine, total: float) -> dict[int | None, float]:
    whole = sum(lines.values())
    return {line: max(0, total) * each / whole for line, each in lines.items()} if whole else {}


def _stations(workload: Workload, profile: Profile, each_has: int, without: str | None) -> list[list[_Resource]]:
    """The resources of the fullest multiprocessor, and those of the card's memory, with the time that each is busy."""
    rates = profile.rates
    cycle = each_has / workload.blocks / rates.cycles_per_us

    def resource(causes: Mapping[str, Mapping[Work, float]]) -> _Resource:
        costs: Costs = {cause: Tally() for cause in causes if cause != without}
        for cause, lines in costs.items():
            for work, us in causes[cause].items():
                lines.add({line: count * us for line, count in workload.work.get(work, {}).items()})
        return _Resource({cause: lines.ranked() for cause, lines in costs.items()})

    def busiest(*choices: _Resource) -> _Resource:
        return max(choices, key=lambda each: each.us)

    issue, banks, port = (cycle * each for each in (rates.issue_cycles, rates.wavefront_cycles, rates.port_cycles))
    idle = workload.total(Work.IDLE_ISSUE) / max(1, workload.total(Work.ISSUE))

    def pipe(cause: str, work: Work, cycles: float) -> _Resource:
        return resource({cause: {work: cycle * cycles * (1 - idle)}, DIVERGENCE: {work: cycle * cycles * idle}})

    floats = pipe(FLOAT, Work.FLOAT, rates.float_cycles)
    slots = resource(
        {
            ISSUE: {Work.ISSUE: issue, Work.IDLE_ISSUE: -issue, Work.FLOAT: -issue * (1 - idle)},
            FLOAT: {Work.FLOAT: issue * (1 - idle)},
            DIVERGENCE: {Work.IDLE_ISSUE: issue},
        }
    )
    pipes = [
        pipe(INTEGER, Work.INTEGER, rates.integer_cycles),
        pipe(DOUBLE, Work.DOUBLE, rates.double_cycles),
        pipe(SPECIAL, Work.SPECIAL, rates.special_cycles),
        pipe(TENSOR, Work.TENSOR, rates.tensor_cycles),
    ]
    cached = cycle * rates.l1_cycles
    on_chip = {
        SHARED: {Work.SHARED_PASSES: banks, Work.CONFLICTS: -banks},
        BANKS: {Work.CONFLICTS: banks},
        L1: {Work.L1_PASSES: cached, Work.SCATTERED_PASSES: -cached, Work.READ_SECTORS: cached / 4},
        SCATTER: {Work.SCATTERED_PASSES: cached},
        ATOMICS: {
            Work.SHARED_ATOMICS: cycle * rates.shared_atomic_cycles,
            Work.SHARED_SWAPS: cycle * rates.shared_swap_cycles,
        },
    }
    updates, write = {Work.ATOMIC_SECTORS: 1 / rates.atomic_sectors}, 1 / rates.l2_write_requests
    by_sectors = {Work.READ_SECTORS: 1 / rates.l2_read_sectors, Work.WRITE_SECTORS: 1 / rates.l2_write_sectors}
    by_requests = {Work.READ_REQUESTS: 1 / rates.l2_read_requests, Work.WRITE_REQUESTS: write}
    streaming, scattered = 1 / rates.dram_bytes, 1 / rates.scattered_dram_bytes
    dram = {
        DRAM: {Work.DRAM_BYTES: streaming, Work.UNUSED_DRAM_BYTES: -streaming},
        SCATTER: {Work.UNUSED_DRAM_BYTES: streaming, Work.SCATTERED_DRAM_BYTES: scattered - streaming},
    }
    l2 = busiest(
        resource({L2: by_sectors, ATOMICS: updates}),
        resource(
            {L2: by_requests | {Work.SPARE_REQUESTS: -write}, SCATTER: {Work.SPARE_REQUESTS: write}, ATOMICS: updates}
        ),
        resource({L2: {Work.READ_SECTORS: port, Work.WRITE_SECTORS: 2 * port}}),
        resource({ATOMICS: {Work.HOTTEST_LINE: 1 / rates.line_atomics}}),
    )
    return [[busiest(slots, floats), *pipes, resource(on_chip)], [l2, resource(dram)]]
