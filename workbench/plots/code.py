"""The source with its cost per line, its assembly, and its difference from the rung before."""

import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes

from workbench.analysis.code import Change, assembly_of, change_of, changes
from workbench.analysis.costs import costliest_line, off_the_lines
from workbench.analysis.inspection import inspection_of
from workbench.core.counters import COSTS, cost
from workbench.core.result import Run, checked_run, evidence
from workbench.plots.marks import draw_boxes
from workbench.plots.palette import BLUE, GREY, INK, PALE_BLUE, PALE_RED, VERMILION
from workbench.plots.speed.costs import short_count
from workbench.plots.style import Picture, counted, grid_picture, picture

_ROW_INCHES, _MOST_ROWS = 0.155, 70


def source(run: Run) -> Picture:
    counters = inspection_of(run).counters
    if counters is None or not counters.by_line:
        raise ValueError("This run has no counted line: its kernel crashed, or does nothing.")
    line, headline = costliest_line(counters)
    text = evidence(run).source.split("\n")
    first = max(min(counters.by_line), line - _MOST_ROWS // 2)
    numbers = range(first, min(max(counters.by_line), first + _MOST_ROWS, len(text)) + 1)
    detail = f"Counted in {counters.blocks_counted:,} of {counted(counters.blocks_launched, 'block')}. "
    detail += "Hatching is the excess over the ideal."
    if rest := off_the_lines(counters).warp_instructions:
        detail += f" Another {rest:,} warp instructions lie elsewhere, as in headers."
    figure, (code, *panels) = grid_picture(
        headline, detail, 1.1 + _ROW_INCHES * len(numbers), 1, 4, width_ratios=[5.2, 1, 1, 1]
    )
    _write(code, [f"{number:>3} {text[number - 1]}" for number in numbers], columns=72)
    draw_boxes(code, 0, line - first - 0.5, 1, 1, facecolor=PALE_BLUE, zorder=0)
    counted_lines = {number - first: counters.by_line[number] for number in numbers if number in counters.by_line}
    for axes, name in zip(panels, COSTS, strict=True):
        pairs = {row: cost(own, name) for row, own in counted_lines.items() if cost(own, name).actual}
        axes.barh(
            list(pairs),
            [actual for actual, _ in pairs.values()],
            0.8,
            facecolor=PALE_RED,
            edgecolor=VERMILION,
            hatch="////",
            linewidth=0,
        )
        axes.barh(list(pairs), [min(pair) for pair in pairs.values()], 0.8, color=BLUE)
        for row, (actual, _) in pairs.items():
            axes.text(actual, row, f" {short_count(actual)}", va="center", size=7, color=INK, in_layout=False)
        axes.set_xlim(0, 2.2 * max((actual for actual, _ in pairs.values()), default=1))
        axes.set_title(name.replace("_", "\n"), size=9, loc="left", color=INK)
        axes.set_axis_off()
    return figure


def assembly(run: Run, line: int | None = None, *, kernel: str | None = None) -> Picture:
    """Draw one line's PTX and SASS: by default, the costliest line's."""
    built = assembly_of(run, kernel)
    lines = [each for each, _ in built.ptx if each]
    if line is None and lines:
        counters = inspection_of(run).counters
        line = costliest_line(counters)[0] if counters and counters.by_line else None
        line = line if line in lines else max(set(lines), key=lines.count)
    if line not in lines or line is None:
        raise ValueError(f"Line {line} has no instructions. These have: {', '.join(map(str, sorted(set(lines))))}.")
    ptx, sass = ([text for each, text in listing if each == line] for listing in (built.ptx, built.sass))
    headline = f"Line {line} becomes {built.size(line)}"
    sass = sass or textwrap.wrap(built.why_no_sass, 50)
    rows = min(max(len(ptx), len(sass)), _MOST_ROWS // 2)
    figure, panels = grid_picture(
        headline, evidence(run).source.split("\n")[line - 1].strip(), 0.95 + _ROW_INCHES * rows, 1, 2
    )
    for axes, title, listing in zip(panels, ("PTX", f"SASS for {built.target}"), (ptx, sass), strict=True):
        shown = listing if len(listing) <= rows else [*listing[: rows - 1], f"… and {len(listing) - rows + 1:,} more"]
        _write(axes, shown + [""] * (rows - len(shown)), columns=56)
        axes.set_title(title, size=10.5, loc="left", color=INK)
    return figure


def diff(run: Run, before: Run | None = None) -> Picture:
    """Draw the change from `before`: by default an edit's from its original, or a rung's from the last."""
    checked_run(run)
    change = (
        changes("the other", evidence(before).source, "this one", evidence(run).source) if before else change_of(run)
    )
    if change is None:
        raise ValueError("This run has no rung before it. Pass another run to compare with.")
    return drawn_change(change)


def drawn_change(change: Change) -> Picture:
    lines = change.lines if len(change.lines) <= _MOST_ROWS else [*change.lines[:_MOST_ROWS], "…"]
    figure, axes = picture(
        change.headline, "Lines marked + are new, and those marked - have gone.", 0.75 + _ROW_INCHES * len(lines)
    )
    _write(axes, lines or [""], columns=116)
    for mark, colour in (("+", PALE_BLUE), ("-", PALE_RED)):
        draw_boxes(
            axes,
            0,
            [row - 0.5 for row, each in enumerate(lines) if each.startswith(mark)],
            1,
            1,
            facecolor=colour,
            zorder=0,
        )
    return figure


def _write(axes: Axes, lines: Sequence[str], columns: int) -> None:
    for row, line in enumerate(lines):
        text = line.expandtabs(4) if len(line) <= columns else f"{line[: columns - 1]}…"
        colour = GREY if text.lstrip(" +-0123456789").startswith("//") else INK
        axes.text(
            0, row, text, family="monospace", size=7.5, va="center", color=colour, parse_math=False, in_layout=False
        )
    axes.set(xlim=(0, 1), ylim=(len(lines) - 0.5, -0.5))
    axes.set_axis_off()
