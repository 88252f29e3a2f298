"""Which of a warp's lanes are active, instruction by instruction."""

import itertools

import numpy as np
from matplotlib.patches import Patch

from workbench.analysis.code import find_launch
from workbench.analysis.inspection import inspection_of
from workbench.core.card import WARP
from workbench.core.finding import Finding
from workbench.core.job import Array
from workbench.core.result import Run
from workbench.core.trace import TracedLaunch
from workbench.plots.marks import draw_boxes, draw_mask
from workbench.plots.palette import BLUE, GREY, PALE_RED, VERMILION
from workbench.plots.style import Picture, add_key, picture

_MOST_INSTRUCTIONS = 1200


def traced_launch(run: Run, kernel: str | None) -> TracedLaunch:
    trace = [each for each in inspection_of(run).trace if each.stretches]
    if not trace:
        raise ValueError("This run has no traced launch to draw.")
    name = find_launch(run, kernel).kernel
    return next((each for each in trace if each.kernel == name), trace[-1])


def warps_in(launch: TracedLaunch) -> list[tuple[int, int]]:
    blocks = sorted({each.block for each in launch.stretches})
    return list(itertools.product(blocks, range(-(-launch.threads_per_block // WARP))))


def _broken_barrier(run: Run) -> Finding | None:
    return next((each for each in run.findings if each.kind == "barrier" and each.line and each.thread), None)


def _warp_of(finding: Finding, launch: TracedLaunch) -> tuple[int, int]:
    block, thread = (
        int(np.ravel_multi_index(at or (0, 0, 0), sizes, mode="clip", order="F"))
        for at, sizes in ((finding.block, launch.grid), (finding.thread, launch.block))
    )
    return block, thread // WARP


def most_telling(run: Run, launch: TracedLaunch) -> tuple[int, int]:
    """The warp that broke a barrier, or else the one whose lanes sit idle most."""
    if (barrier := _broken_barrier(run)) and (culprit := _warp_of(barrier, launch)) in warps_in(launch):
        return culprit
    idle = dict.fromkeys(warps_in(launch), 0)
    for each in launch.stretches:
        for warp, lanes in enumerate(np.bincount(each.threads // WARP).tolist()):
            idle[each.block, warp] += len(each.lines) * (WARP - lanes) * bool(lanes)
    return max(idle, key=lambda key: idle[key])


def divergence(run: Run, *, kernel: str | None = None, block: int | None = None, warp: int | None = None) -> Picture:
    """Draw a warp's active lanes, instruction by instruction: by default, the idlest warp's."""
    launch = traced_launch(run, kernel)
    choices = [each for each in warps_in(launch) if block in (None, each[0]) and warp in (None, each[1])]
    if not choices:
        raise ValueError("No such warp was traced. The warps of the first and last blocks are.")
    block, warp = worst if (worst := most_telling(run, launch)) in choices else choices[0]
    active, lines = _history(launch, block, warp)
    is_cut = launch.stretches_cut_short or len(lines) > _MOST_INSTRUCTIONS
    active, lines = active[:, :_MOST_INSTRUCTIONS], lines[:_MOST_INSTRUCTIONS]
    if active.all():
        headline = "All 32 lanes are active throughout"
    else:
        idle = {line: int((~active[:, lines == line]).sum()) for line in np.unique(lines).tolist()}
        headline = f"{active.sum(axis=0).mean():.0f} of 32 lanes are active on average"
        headline += f"; line {line} idles most" if (line := max(idle, key=lambda each: idle[each])) else ""
    if is_cut:
        headline = f"In the first {len(lines):,} instructions, {headline[0].lower()}{headline[1:]}"
    if spin := next((each.line for each in run.findings if each.kind == "timeout"), None):
        headline = f"The warp never left the loop on line {spin}"
    if (barrier := _broken_barrier(run)) and _warp_of(barrier, launch) == (block, warp) and barrier.line not in lines:
        headline = f"This warp never comes to the barrier on line {barrier.line}"
    detail = f"{launch.kernel}, block {block}, warp {warp}. "
    detail += "A warp runs one instruction at a time, however few lanes take part."
    figure, axes = picture(headline, detail + " Only its start was traced." * is_cut + launch.caveat, height=3.9)
    draw_boxes(
        axes, 0, -0.5, len(lines), WARP, facecolor=PALE_RED, edgecolor=VERMILION, hatch="////", linewidth=0, zorder=0
    )
    extent = 0, len(lines), WARP - 0.5, -0.5
    draw_mask(axes, active, BLUE, extent=extent)
    axes.hlines(np.arange(WARP) - 0.5, 0, len(lines), color="white", linewidth=0.5)
    axes.set(yticks=[0, 8, 16, 24, 31], ylabel="lane", xlabel="PTX instructions, in the order that the warp ran them")
    top = axes.secondary_xaxis("top")
    top.set_xticks(*_line_labels(lines))
    top.set_xlabel("source line", color=GREY, loc="left")
    top.tick_params(labelsize=9, color=GREY)
    add_key(
        figure,
        [
            Patch(color=BLUE, label="active"),
            Patch(facecolor=PALE_RED, edgecolor=VERMILION, hatch="////", linewidth=0, label="idle"),
        ],
    )
    return figure


def _history(launch: TracedLaunch, block: int, warp: int) -> tuple[Array, Array]:
    """A warp's activity as lanes by instructions, and each instruction's line or zero."""
    masks, lines = [], []
    for each in launch.stretches:
        if each.block == block and (mask := np.isin(np.arange(WARP) + warp * WARP, each.threads)).any():
            masks += [mask] * len(each.lines)
            lines += [line or 0 for line in each.lines]
    if not masks:
        raise ValueError("The trace ended before this warp began.")
    return np.array(masks).T, np.array(lines)


def _line_labels(lines: Array) -> tuple[list[float], list[str]]:
    """Label stretches with their lines: the longest first, and as many as have room."""
    starts = np.flatnonzero(np.diff(lines, prepend=-1))
    lengths = np.diff(starts, append=len(lines))
    labels: dict[float, str] = {}
    for position in np.argsort(-lengths, kind="stable"):
        middle = starts[position] + lengths[position] / 2
        if lines[starts[position]] and all(abs(middle - other) > len(lines) / 26 for other in labels):
            labels[middle] = str(lines[starts[position]])
    return list(labels), list(labels.values())
