"""A buffer's rows against the boundaries that a wide access must respect."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle

from workbench.analysis.inspection import inspection_of
from workbench.core.finding import FaultingAccesses, Finding, cause_of
from workbench.core.result import Run, checked_run
from workbench.plots.marks import draw_label
from workbench.plots.palette import BLUE, INK, PALE, PALE_BLUE, PALE_RED, VERMILION
from workbench.plots.style import Picture, add_key, counted, picture

_MOST_ROWS = 6
_BOUNDARIES = 5
_SOUND: dict[str, Any] = {"facecolor": PALE_BLUE, "edgecolor": BLUE}
_FAULTY: dict[str, Any] = {"facecolor": PALE_RED, "edgecolor": VERMILION, "hatch": "////"}


def misalignment(run: Run) -> Finding | None:
    return next((each for each in checked_run(run).findings if each.kind == "misaligned" and cause_of(each)), None)


def wide_accesses(run: Run) -> Finding | None:
    """The misaligned access, or else the widest that the first traced block makes, in the form of a finding."""
    trace = [] if misalignment(run) else inspection_of(run).trace
    wide = [
        (each, launch) for launch in trace for each in launch.accesses if each.width > 4 and each.site.space == "global"
    ]
    if not wide:
        return misalignment(run)
    access, launch = max(wide, key=lambda pair: pair[0].width)
    buffer = launch.buffers[access.site.buffer]
    offsets = tuple(np.unique(access.offsets[access.blocks == access.blocks[0]]).tolist())
    accesses = FaultingAccesses(
        access.site.verb, access.width, offsets, offsets[0], buffer.address, buffer.shape, buffer.itemsize
    )
    return Finding("misaligned", "", line=access.site.line, buffer=access.site.buffer, _cause=accesses)


def alignment(run: Run) -> Picture:
    """The accesses of the block and instruction that a `misaligned` finding names, or else the widest accesses."""
    finding = wide_accesses(run)
    if finding is None or not isinstance(accesses := cause_of(finding), FaultingAccesses):
        raise ValueError("This run has no misaligned or wide access to draw.")
    name = finding.buffer
    width, row_bytes, strips = accesses.width, accesses.row_bytes, _strips(accesses)
    detail = f"Line {finding.line} makes {width}-byte accesses, which must start on a multiple of {width}."
    columns = row_bytes // (accesses.itemsize or 1)
    arithmetic = f"A row is {columns:,} × {accesses.itemsize} = {row_bytes:,} bytes = {width} × {row_bytes // width:,}"
    if not (accesses.base_address + accesses.culprit) % width:
        headline = f"These accesses to {name} all start on {width}-byte boundaries"
        if row_bytes:
            rest = f" + {row_bytes % width}" if row_bytes % width else ""
            detail += f"\n{arithmetic}{rest}."
    elif accesses.rows_misalign:
        cycle = width // math.gcd(row_bytes, width)
        rows = f"{cycle - 1} in {cycle} rows of {name} start" if cycle > 2 else f"Every other row of {name} starts"
        headline = f"{rows} between {width}-byte boundaries"
        detail += f"\n{arithmetic} + {row_bytes % width}, so each starts {row_bytes % width} bytes further off."
    else:
        past = (accesses.base_address + accesses.culprit) % width
        headline = f"An access to {name} starts {counted(past, 'byte')} past a multiple of {width}"
    figure, axes = picture(headline, detail, height=1.55 + 0.42 * len(strips))
    span = _BOUNDARIES * width
    labels = []
    for position, strip in enumerate(strips):
        _draw_strip(axes, accesses, position, strip)
        start = strip[0]
        is_row_start = row_bytes and start % row_bytes == 0
        labels.append(f"row {start // row_bytes:,}: byte {start:,}" if is_row_start else f"byte {start:,}")
    boundaries = range(0, span + 1, width)
    axes.vlines(boundaries, -0.55, len(strips) - 0.45, color=INK, linewidth=1.3, zorder=4)
    axes.set(xlim=(-0.01 * span, 1.24 * span), ylim=(len(strips) - 0.45, -0.55), xticks=boundaries)
    axes.set_yticks(range(len(strips)), labels)
    axes.set_xlabel(f"bytes, with a line at each {width}-byte boundary", color=INK, x=0.4)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.tick_params(length=0)
    key = [
        Patch(label="aligned access", **_SOUND),
        Patch(label="misaligned access", **_FAULTY),
        Patch(label="other elements", facecolor=PALE),
    ]
    add_key(figure, key)
    return figure


def _strips(accesses: FaultingAccesses) -> list[list[int]]:
    """The offsets in each drawn stretch of memory. Accesses that overlap get a strip each."""
    width, row_bytes = accesses.width, accesses.row_bytes
    strips: list[list[int]] = []
    for offset in accesses.offsets:
        last = strips[-1] if strips else None
        if not last or offset < last[-1] + width or (row_bytes and offset // row_bytes != last[0] // row_bytes):
            strips.append([offset])
        elif offset + width <= _boundary_before(accesses, last[0]) + _BOUNDARIES * width:
            last.append(offset)
        elif not row_bytes or offset == accesses.culprit:
            strips.append([offset])
    named = next(position for position, strip in enumerate(strips) if accesses.culprit in strip)
    first = max(0, named - _MOST_ROWS // 2)
    return strips[first : first + _MOST_ROWS]


def _boundary_before(accesses: FaultingAccesses, offset: int) -> int:
    return offset - (accesses.base_address + offset) % accesses.width


def _draw_strip(axes: Axes, accesses: FaultingAccesses, position: int, shown: list[int]) -> None:
    width = accesses.width
    span, cell = _BOUNDARIES * width, min(accesses.itemsize or 4, width)
    origin = _boundary_before(accesses, shown[0])
    for left in range(0, span, cell):
        axes.add_patch(Rectangle((left, position - 0.33), cell, 0.66, facecolor=PALE, edgecolor="white"))
    for offset in shown:
        style = _FAULTY if (accesses.base_address + offset) % width else _SOUND
        inset = width / 50
        corner = offset - origin + inset, position - 0.33
        axes.add_patch(
            Rectangle(corner, width - 2 * inset, 0.66, linewidth=1.3, hatch_linewidth=0.4, zorder=2, **style)
        )
        if offset == accesses.culprit and style is _FAULTY:
            box = {"facecolor": VERMILION, "edgecolor": "none", "boxstyle": "round,pad=0.25"}
            draw_label(
                axes, offset - origin + width / 2, position, "reported", "white", 9, weight="bold", bbox=box, zorder=5
            )
    past = [each - _boundary_before(accesses, each) for each in shown]
    if not any(past):
        verdict, colour = "✓ aligned", BLUE
    elif len(set(past)) == 1:
        verdict, colour = f"✗ {counted(past[0], 'byte')} off", VERMILION
    else:
        verdict, colour = f"✗ {np.count_nonzero(past)} of {len(past)} off", VERMILION
    axes.text(1.02 * span, position, verdict, va="center", size=10.5, weight="bold", color=colour)
