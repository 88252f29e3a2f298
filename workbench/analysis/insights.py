"""At most three sentences on what matters most in a run, each with its evidence and the picture that shows it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from workbench.analysis.estimates import known_estimate
from workbench.analysis.inspection import inspection_of
from workbench.analysis.memory_requests import Traffic, WarpRequest, find_request, traffic_in
from workbench.analysis.peers import ceilings as ceilings_of
from workbench.analysis.speed import own_timing, work_of
from workbench.compiler.source.text import self_contained, without_comments
from workbench.core.card import WARP
from workbench.core.counters import COSTS, Counters, cost
from workbench.core.result import Run, evidence
from workbench.core.timing import format_time
from workbench.runner.pool import card_of

EXPLAINED_BY = {
    "misaligned": "alignment",
    "out-of-bounds": "bounds",
    "race": "race",
    "mismatch": "errors",
    "barrier": "divergence",
    "timeout": "divergence",
    "launch": "occupancy",
}
"""The picture for a kind of finding."""

_MOST = 3
_LONG_QUEUE = 8
_WASTEFUL = 1.5
_WORTH_MENTIONING = 0.15
_NEAR_A_CEILING = 0.7


@dataclass(frozen=True)
class Insight:
    weight: float
    """Roughly the share of the work that it concerns."""
    text: str
    tab: str
    view: Mapping[str, object] = field(default_factory=dict)


def insights(run: Run, original: Run | None = None) -> list[Insight]:
    """The weightiest insights into a run that passed. `original` is the same kernel, unedited."""
    inspection = inspection_of(run)
    found = [
        Insight(9, f"The emulator finds a fault that did no harm this time: {each}", "threads")
        for each in inspection.findings[:1]
    ]
    found += _near_a_ceiling(run)
    if counters := inspection.counters:
        found += [
            *_scattered(run),
            *_conflicts(run),
            *_contention(run, counters),
            *_idle_lanes(counters),
            *_few_blocks(run, counters),
        ]
        if not found and counters.global_load_requests + counters.global_store_requests:
            found.append(Insight(0, _nothing_stands_out(counters), "threads"))
    if original is not None:
        found += [*_against(run, original), *_time_against(run, original)]
    return sorted(found, key=lambda each: -each.weight)[:_MOST]


def _worst(run: Run, space: str) -> Iterator[tuple[Traffic, float, str, WarpRequest | None, dict[str, object]]]:
    """The site that wastes most, its share, its cost per request against the ideal, and a request that shows it.

    There is no such request where the waste comes after the trace was cut.
    """
    sites = traffic_in(run, space)
    if not sites:
        return
    worst, total = max(sites, key=lambda each: each.excess), sum(each.launch.totals[each.site][1] for each in sites)
    requests, actual, ideal = worst.launch.totals[worst.site]
    if ideal and actual >= _WASTEFUL * ideal and worst.excess >= _WORTH_MENTIONING * total:
        samples = [find_request(worst, *each, iteration=None) for each in worst.warps()[:8]]
        request, position = max(samples, key=lambda sample: sample[0].cost)
        unit = "sectors" if space == "global" else "wavefronts"
        fewest = request.ideal_sectors if space == "global" else len(request.wavefronts()[1])
        # The figures are those of the request that the picture shows. The assembler may merge shared accesses.
        is_typical = space == "global" and actual >= 0.8 * requests * request.cost
        words = f"{'' if is_typical else 'up to '}{request.cost} {unit} per request where {fewest} would do"
        if request.cost > fewest:
            yield worst, worst.excess / total, words, request, position.view
        else:
            words = f"{_rounded(actual / requests)} {unit} per request where {_rounded(ideal / requests)} would do"
            yield worst, worst.excess / total, f"{words}, on average", None, {}


def _scattered(run: Run) -> Iterator[Insight]:
    for traffic, share, words, request, view in _worst(run, "global"):
        verb = "fetches" if traffic.site.verb == "reads" else "writes"
        if request is None:
            yield Insight(share, f"{_subject(traffic)} {verb} {words}.", "source")
            continue
        buffer, apart = traffic.site.buffer, request.stride
        if apart > request.width:
            cause = f"neighbouring threads are {apart:,} bytes apart in {buffer}"
        elif apart:
            cause = f"the warp's runs of {buffer} start or end in the middle of sectors"
        else:
            cause = f"the warp uses only a few bytes of each sector of {buffer}"
        yield Insight(share, f"{_subject(traffic)} {verb} {words}: {cause}.", "coalescing", view)


def _conflicts(run: Run) -> Iterator[Insight]:
    for traffic, share, words, request, view in _worst(run, "shared"):
        if request is None:
            yield Insight(0.9 * share, f"{_subject(traffic)} takes {words}.", "source")
            continue
        apart = f"neighbouring threads are {request.stride:,} bytes apart, so " * (request.stride > request.width)
        cause = f"{apart}different words of {traffic.site.buffer} lie in one bank"
        yield Insight(0.9 * share, f"{_subject(traffic)} takes {words}: {cause}.", "banks", view)


def _contention(run: Run, counters: Counters) -> Iterator[Insight]:
    for traffic in traffic_in(run, "global") + traffic_in(run, "shared"):
        if traffic.site.verb != "updates" or counters.atomics <= _LONG_QUEUE * counters.blocks_counted:
            continue
        request, position = find_request(traffic, None, None, None)
        name, tab = traffic.site.buffer, "coalescing" if traffic.site.space == "global" else "banks"
        offsets = np.concatenate([each.offsets for each in traffic.launch.accesses if each.site == traffic.site])
        if request.longest_queue >= _LONG_QUEUE:
            evidence = f"has {request.longest_queue} threads of one warp update one element of {name}"
        elif tab == "coalescing" and len(offsets) >= _LONG_QUEUE * (targets := len(np.unique(offsets))):
            evidence = f"makes {len(offsets):,} traced updates of just {targets:,} elements of {name}"
        else:
            continue
        yield Insight(0.95, f"{_subject(traffic)} {evidence}: atomics on one address take turns.", tab, position.view)
        return


def _idle_lanes(counters: Counters) -> Iterator[Insight]:
    idle = {line: WARP * own.warp_instructions - own.thread_instructions for line, own in counters.by_line.items()}
    if idle and (share := 1 - counters.active_lanes / WARP) >= _WORTH_MENTIONING:
        line = max(idle, key=lambda each: idle[each])
        lanes = _rounded(counters.by_line[line].active_lanes)
        sample = " in the sampled blocks" * (counters.blocks_counted < counters.blocks_launched)
        yield Insight(
            share,
            f"{share:.0%} of the lanes{sample} sit idle: line {line} runs with {lanes} of 32 on average.",
            "divergence",
        )


def _few_blocks(run: Run, counters: Counters) -> Iterator[Insight]:
    card, largest = card_of(run.device), max(each.blocks for each in evidence(run).launches)
    # Below some thousands of instructions a warp, the launch itself is what takes the time.
    warps = counters.blocks_counted * -(-evidence(run).launches[0].threads_per_block // WARP)
    if 2 * largest <= card.multiprocessors and counters.warp_instructions > 3000 * warps:
        whose = "this card's" if run.device == "gpu" else "an H100's"
        blocks = f"{largest:,} blocks leave" if largest > 1 else "One block leaves"
        text = f"{blocks} most of {whose} {card.multiprocessors} multiprocessors idle"
        yield Insight(
            0.5, f"{text}, and each warp runs {counters.warp_instructions // warps:,} instructions.", "occupancy"
        )


def _near_a_ceiling(run: Run) -> Iterator[Insight]:
    (timing, recorded) = own_timing(run)
    ceilings = ceilings_of(run.device, measure=False)
    (flops, nbytes) = work_of(run)
    if timing and ceilings:
        limits = [(nbytes, ceilings.gb_per_s, "GB/s"), (flops, ceilings.gflop_per_s, "GFLOP/s")]
        # The arithmetic ceiling is that of the ordinary units, and says nothing of tensor cores.
        code = self_contained(evidence(run).source, evidence(run).launches[0].program.include_folders)
        for amount, ceiling, unit in limits[:1] if re.search(r"\bw?mma\b", without_comments(code)) else limits:
            if (rate := amount / timing.median_us / 1e3) >= _NEAR_A_CEILING * ceiling:
                reached = f"{rate:,.0f} {unit}{' (recorded)' * recorded}"
                text = f"It reaches {reached}, {rate / ceiling:.0%} of the card's ceiling"
                yield Insight(1, f"{text}: there is little left to gain.", "roofline" if flops else "ladder")


def _against(run: Run, original: Run) -> Iterator[Insight]:
    now, before = run.counters, original.counters
    if not (now and before and original.ok and now.blocks_counted == before.blocks_counted):
        return
    changes = []
    for name in COSTS:
        new, old = cost(now, name).actual, cost(before, name).actual
        if new != old:
            changes.append(f"{name.replace('_', ' ')} {old:,} → {new:,}" + (f" ({new / old - 1:+.0%})" if old else ""))
    sample = f" of {now.blocks_counted:,} sampled blocks" if run.inspected == "sampled" else ""
    sample += " at the smaller sizes" * bool(evidence(run).stands_for)
    yield Insight(2, f"Against the original, in counts{sample}: {', '.join(changes) or 'no change'}.", "history")


def _time_against(run: Run, original: Run) -> Iterator[Insight]:
    now, before = known_estimate(run), known_estimate(original)
    if not (now and before and now.us and before.us) or abs(now.us / before.us - 1) < 0.03:
        return
    falls = now.us < before.us
    changes = {each: now.parts.get(each, 0) - before.parts.get(each, 0) for each in {**now.parts, **before.parts}}
    cause = (min if falls else max)(changes, key=changes.__getitem__)
    said = f"The estimated time {'falls' if falls else 'rises'} from {format_time(before.us)} to {format_time(now.us)}"
    tie = " The two ranges overlap, so count it a tie until it is measured." * now.overlaps(before)
    yield Insight(3, f"{said}, and the main cause is {cause}.{tie}", "where the time goes")


def _nothing_stands_out(counters: Counters) -> str:
    actual, ideal = cost(counters, "global_sectors")
    return (
        f"No line stands out: global memory takes {actual / ideal:.1f} times the ideal sectors, "
        f"and {counters.active_lanes:.0f} of 32 lanes are active on average."
    )


def _subject(traffic: Traffic) -> str:
    return f"Line {traffic.site.line}" if traffic.site.line else traffic.launch.kernel


def _rounded(number: float) -> str:
    return f"{number:.1f}".removesuffix(".0") if number < 10 else f"{number:.0f}"
