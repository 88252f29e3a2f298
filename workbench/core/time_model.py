"""The time model. Workloads become an estimate: its range, its limit, and what to try."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from workbench.core import queueing as causes
from workbench.core.card import WARP
from workbench.core.counters import COSTS
from workbench.core.estimate import Estimate
from workbench.core.profile import Profile
from workbench.core.queueing import Costs, launch_costs
from workbench.core.tally import Tally
from workbench.core.timing import format_time
from workbench.core.workload import Work, Workload

VERSION = 2
"""Raised when estimates change, so that cached ones are made again."""
# The range's ends are these factors from the estimate: of the launches, of the rest, and again for each doubt.
_OF_LAUNCHES, USUAL_FACTOR, _OF_A_DOUBT, _OF_A_DATA_SHEET = 1.12, 1.25, 1.2, 1.35
_WORTH_TRYING = 0.05
_ADVICE = {
    causes.BANKS: "Pad or swizzle the shared array, so that a warp's lanes fall in different banks",
    causes.SCATTER: "Let neighbouring lanes touch neighbouring addresses, perhaps by way of shared memory",
    causes.ATOMICS: "Combine values within a warp or a block first, and make fewer atomic updates",
    causes.DIVERGENCE: "Give the lanes of a warp the same path",
    causes.TAIL: "Share the work more evenly between the blocks",
    causes.BLOCKS: "Launch fewer blocks, each with more work",
    causes.WAITING: "Keep more loads in flight, with more warps, wider loads, or several loads before their first use",
    causes.CHAINS: "Run more warps, or give each thread independent sums to work on",
    causes.SHARED: "Keep values in registers, so that each load from shared memory serves more arithmetic",
    causes.L1: "Keep values in registers, so that each load serves more arithmetic",
    causes.L2: "Reuse what a block has loaded, in larger tiles",
    causes.DRAM: "Move fewer bytes, in a narrower format or by fusing kernels",
    causes.ISSUE: "Do more work for each index and branch, by unrolling or wider loads",
    causes.INTEGER: "Simplify the index arithmetic, and divide only by constants",
    causes.SPECIAL: "Divide, convert and call exp or sqrt less often",
    causes.DOUBLE: "Use float where it is accurate enough, and write 1.0f for 1.0",
    causes.FLOAT: "Do less arithmetic, or move it to the tensor cores",
    causes.TENSOR: "Use a narrower format on the tensor cores",
}


def card_name(profile: Profile) -> str:
    name = profile.card.name.removeprefix("NVIDIA ")
    return f"{'an' if name[:1] in 'AEFHILMNORSX' and not name[1:2].islower() else 'a'} {name}"


def estimate_of_workloads(workloads: Sequence[Workload], profile: Profile) -> Estimate:
    """Of launches in a row."""
    launches = profile.rates.launch_us + profile.rates.next_launch_us * (len(workloads) - 1)
    by_cause, by_line = Tally({causes.LAUNCH: launches}), defaultdict[int, Tally[str]](Tally)
    low, high = launches / _OF_LAUNCHES, launches * _OF_LAUNCHES
    for workload in workloads:
        costs = launch_costs(workload, profile)
        for cause, lines in costs.items():
            by_cause[cause] += lines.total()
            for line in filter(None, lines):
                by_line[line][cause] += lines[line]
        factor = USUAL_FACTOR * _OF_A_DOUBT ** len(workload.doubts)
        low, high = low + _total(costs) / factor, high + _total(costs) * factor
    us, wider = by_cause.total(), 1 if profile.is_measured else _OF_A_DATA_SHEET
    notes = list(dict.fromkeys(f"The range is wider because {each}." for own in workloads for each in own.doubts))
    notes += ["This card's figures come from its data sheet, and have never been checked."] * (not profile.is_measured)
    parts = by_cause.ranked()
    lines_paid = {line: by_line[line].ranked() for line in sorted(by_line) if by_line[line].ranked()}
    counted = zip((*COSTS, "flops"), (Work.SECTORS, Work.SHARED_PASSES, Work.PTX, Work.FLOPS), strict=True)
    costs_counted = {name: round(sum(each.total(work) for each in workloads)) for name, work in counted}
    advice = _advice(workloads, profile, launches, parts, lines_paid)
    return Estimate(
        card_name(profile),
        us,
        low / wider,
        high * wider,
        next(iter(parts)),
        parts,
        lines_paid,
        advice,
        notes,
        _costs=costs_counted,
    )


def least_high_us(moved_bytes: int, flops: int, profile: Profile) -> float:
    """The top of the range of a kernel on the roofline. Only tensor cores can come in under it."""
    rates = profile.rates
    flops_per_us = 2 * WARP * profile.card.multiprocessors * rates.cycles_per_us / rates.float_cycles
    return rates.launch_us * _OF_LAUNCHES + USUAL_FACTOR * max(moved_bytes / rates.dram_bytes, flops / flops_per_us)


def _total(costs: Costs) -> float:
    return sum(each.total() for each in costs.values())


def _advice(
    workloads: Sequence[Workload],
    profile: Profile,
    launches: float,
    parts: Mapping[str, float],
    lines: Mapping[int, Mapping[str, float]],
) -> str:
    """For the cause whose removal would gain most. Waste comes before work that may be needed."""
    us = sum(parts.values())
    left = {
        cause: launches + sum(_total(launch_costs(each, profile, cause)) for each in workloads)
        for cause in [each for each in parts if each in _ADVICE][:4]
    }
    waste = [each for each in left if each in list(_ADVICE)[:6] and left[each] < 0.8 * us]
    cause = min(waste or left, key=left.__getitem__, default=None)
    if cause is None or left[cause] > (1 - _WORTH_TRYING) * us or parts[causes.LAUNCH] > 0.6 * us:
        if parts[causes.LAUNCH] > us / 2:
            return "Most of this is the cost of launching. Give each launch more work, or use fewer of them."
        return "No one change would gain as much as 5%."
    line = max(lines, key=lambda each: lines[each].get(cause, 0), default=None)
    where = f" (line {line})" if line and lines[line].get(cause) else ""
    rest = Tally[str]()
    for workload in workloads:
        rest.add({each: own.total() for each, own in launch_costs(workload, profile, cause).items()})
    gain = f"That could save up to {1 - left[cause] / us:.0%}, leaving about {format_time(left[cause])}"
    return f"{_ADVICE[cause]}{where}. {gain}, limited by {next(iter(rest.ranked()), causes.LAUNCH)}."
