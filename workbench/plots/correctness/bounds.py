"""A buffer's end, and the threads that went past it."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from workbench.core.finding import FaultingAccesses, Finding, cause_of
from workbench.core.result import Run, checked_run
from workbench.plots.palette import BLUE, INK, PALE_RED, VERMILION
from workbench.plots.style import Picture, add_key, counted, picture


def overrun(run: Run) -> Finding | None:
    return next((each for each in checked_run(run).findings if each.kind == "out-of-bounds" and cause_of(each)), None)


def bounds(run: Run) -> Picture:
    """The threads of the block and instruction that an `out-of-bounds` finding names."""
    finding = overrun(run)
    if finding is None or not isinstance(accesses := cause_of(finding), FaultingAccesses):
        raise ValueError("This run has no access beyond a buffer's end to draw. A null or wild pointer has no buffer.")
    name = f"a row of {finding.buffer}" if accesses.is_row else finding.buffer
    unit, noun = accesses.itemsize or 1, "element" if accesses.itemsize else "byte"
    threads, offsets = np.array(accesses.by_thread).T
    # A wide access is drawn at its last element, which is the one that may overrun.
    indices = np.where(offsets < 0, offsets, offsets + accesses.width - 1) // unit
    length, is_early = accesses.size // unit, accesses.culprit < 0
    outside, edge = (indices < 0) | (indices >= length), -0.5 if is_early else length - 0.5
    count, furthest = int(outside.sum()), int(-indices.min() if is_early else indices.max() - length + 1)
    verb = accesses.verb if count == 1 else accesses.verb.removesuffix("s")
    block = ", ".join(map(str, finding.block or ())).removesuffix(", 0").removesuffix(", 0")
    who = f"{counted(count, 'thread')} of block {f'({block})' if ',' in block else block}"
    headline = f"{who} {verb} {'before the start' if is_early else 'past the end'} of {name}"
    detail = f"It has {counted(length, noun)}, and these overrun it by up to {furthest:,}, on line {finding.line}."
    detail += " Other blocks fault too." * (finding.count > count)
    figure, axes = picture(headline, detail, height=3.5)
    style: dict[str, Any] = {"linestyle": "", "markersize": 5 if len(threads) <= 128 else 3.5}
    key = axes.plot(threads[~outside], indices[~outside], marker="o", color=BLUE, label=f"inside {name}", **style)
    key += axes.plot(threads[outside], indices[outside], marker="x", color=VERMILION, label="outside", **style)
    low, high = min(indices.min(), edge), max(indices.max(), edge)
    margin = max(2, 0.16 * (high - low))
    axes.set(
        ylim=(low - margin, high + margin), xlabel="thread in its block", ylabel=textwrap.fill(f"{noun} of {name}", 24)
    )
    axes.axhspan(edge, low - margin if is_early else high + margin, color=PALE_RED, alpha=0.55, linewidth=0, zorder=0)
    axes.axhline(edge, color=INK, linewidth=1.4)
    label = f"the start:\n{noun} 0" if is_early else f"the end, after\n{noun} {length - 1:,}"
    axes.text(1.01, edge, label, transform=axes.get_yaxis_transform(), color=INK, va="center")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    add_key(figure, key)
    return figure
