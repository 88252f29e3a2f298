"""The two accesses of a race, on a timeline of warps and barriers."""

from typing import Any

from matplotlib.axes import Axes

from workbench.core.card import WARP
from workbench.core.finding import Finding, Race, RacingAccess, cause_of
from workbench.core.result import Run, checked_run
from workbench.plots.marks import draw_label
from workbench.plots.palette import BLUE, GREY, INK, PALE, VERMILION
from workbench.plots.style import Picture, picture, without_frame

_MOST_WARPS = 4
_BARRIERS, _ACCESSES, _END = (1.3, 8.7), (3.3, 6.7), 10

Row = tuple[int, int, int | None]
"""A block, a warp, and a lane where both accesses are in that warp."""


def first_race(run: Run) -> Finding | None:
    return next((each for each in checked_run(run).findings if isinstance(cause_of(each), Race)), None)


def race(run: Run) -> Picture:
    finding = first_race(run)
    if finding is None or not isinstance(found := cause_of(finding), Race):
        raise ValueError("This run has no race to draw.")
    accesses, rows = (found.first, found.second), _rows(found)
    if found.first.block != found.second.block:
        headline, remedy = "Two blocks", "A barrier holds only its own block, and blocks run in any order."
    elif found.first.thread // WARP != found.second.thread // WARP:
        headline, remedy = "Two warps", "Between barriers, warps run in any order."
    else:
        headline, remedy = "Two lanes of one warp", "Even a warp's lanes need not run in step."
    headline += f" race for {found.element}"
    figure, axes = picture(
        headline, f"{remedy} Nothing decides which access comes first.", height=1.7 + 0.46 * len(rows)
    )
    axes.hlines(range(len(rows)), 0, _END, color=PALE, linewidth=9, zorder=0)
    for access in {each.block: each for each in accesses}.values():
        _draw_barriers(axes, access, [position for position, row in enumerate(rows) if row[0] == access.block])
    points = [(x, rows.index(_row_of(access, found))) for x, access in zip(_ACCESSES, accesses, strict=True)]
    for (x, y), access, other in zip(points, accesses, reversed(points), strict=True):
        reads, is_upper = access.verb == "reads", y < other[1]
        axes.plot(
            x, y, "o" if reads else "s", color=BLUE if reads else VERMILION, markersize=13, gid="access", zorder=4
        )
        draw_label(axes, x, y, "R" if reads else "W", "white", 9, weight="bold", zorder=5)
        label = f"{access.who} {access.verb}, line {access.line}"
        box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        axes.annotate(
            label,
            (x, y),
            (0, 10 if is_upper else -11),
            textcoords="offset points",
            ha="center",
            va="bottom" if is_upper else "top",
            color=INK,
            bbox=box,
        )
    arrow = {"arrowstyle": "<|-|>", "color": VERMILION, "linestyle": "--", "shrinkA": 10, "shrinkB": 10}
    axes.annotate("", points[0], points[1], arrowprops=arrow)
    labels = [f"block {block}, warp {warp}" + ("" if lane is None else f", lane {lane}") for block, warp, lane in rows]
    axes.set_yticks(range(len(rows)), labels)
    axes.set(
        xlim=(0, _END), ylim=(len(rows) - 0.1, -1.2), xticks=[], xlabel="each thread's own order of instructions →"
    )
    without_frame(axes)
    return figure


def _row_of(access: RacingAccess, found: Race) -> Row:
    return access.block, access.thread // WARP, access.thread % WARP if found.is_in_one_warp else None


def _rows(found: Race) -> list[Row]:
    """The rows to draw: the two that race, and some other warps of their block."""
    own = {_row_of(each, found) for each in (found.first, found.second)}
    taken, warps = {row[1] for row in own}, range(-(-found.threads_per_block // WARP))
    others = [(found.first.block, warp, None) for warp in warps if warp not in taken]
    shown = [*own, *others[: _MOST_WARPS - 2]] if found.first.block == found.second.block else own
    return sorted(shown, key=lambda row: (row[0], row[1], row[2] or 0))


def _draw_barriers(axes: Axes, access: RacingAccess, rows: list[int]) -> None:
    """Draw the barriers before and after the access, or else the block's start and end."""
    passed, lines = access.barriers_passed, access.barrier_lines
    is_known = passed <= len(lines)
    before = f"barrier, line {lines[passed - 1]}" if passed and is_known else "barrier" if passed else "block starts"
    after = (
        f"barrier, line {lines[passed]}"
        if passed < len(lines)
        else "block ends"
        if is_known
        else "next barrier, or end"
    )
    for x, label, is_barrier in zip(_BARRIERS, (before, after), (passed > 0, passed < len(lines)), strict=True):
        style: dict[str, Any] = (
            {"color": INK, "linewidth": 4} if is_barrier else {"color": GREY, "linewidth": 1.2, "linestyle": ":"}
        )
        axes.plot([x, x], [rows[0] - 0.4, rows[-1] + 0.4], solid_capstyle="butt", **style)
        above = rows[0] == 0
        axes.text(
            x, -0.8 if above else rows[-1] + 0.75, label, ha="center", va="center", color=INK if is_barrier else GREY
        )
