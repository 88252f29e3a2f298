"""The verdict at each point of a sweep over one or two sizes or parameters."""

from collections.abc import Mapping, Sequence

from matplotlib.lines import Line2D

from workbench.experiments.ladder import Rung
from workbench.experiments.results import Results, record_of
from workbench.plots.marks import draw_boxes, draw_label
from workbench.plots.palette import BLUE, GREY, INK, ORANGE, PALE, PALE_BLUE, PALE_RED, PURPLE, VERMILION
from workbench.plots.style import Picture, add_key, offer_choice, picture, without_frame

# Each outcome's background, symbol and ink.
_OUTCOMES = {
    "passes": (PALE_BLUE, "✓", BLUE),
    "crashes": (VERMILION, "✗", "white"),
    "out of bounds": (PALE_RED, "!", INK),
    "silently wrong": (PURPLE, "≠", INK),
    "races": (ORANGE, "R", INK),
    "refused": (PALE, "−", GREY),
}
_BY_VERDICT = {"passed": "passes", "refused": "refused", "out-of-bounds": "out of bounds", "race": "races"}
_SILENT = ("mismatch", "uninitialized", "barrier")


def crash_map(results: Results, variant: str | None = None) -> Picture:
    """Draw one variant's verdicts in a sweep: by default, of the one that fails most."""
    if not isinstance(results, Results) or not record_of(results).varied or not record_of(results).rungs:
        raise ValueError("A crash map needs what wb.sweep returns, with at least one run.")
    names = [each.name for each in record_of(results).rungs]
    failures = [each.name for each in record_of(results).rungs if each.verdict != "passed"]
    if (variant := variant or max(names, key=failures.count)) not in names:
        raise ValueError(f"The sweep has no variant {variant!r}. It has {', '.join(dict.fromkeys(names))}.")
    axes = {
        name: sorted({each.values[name] for each in record_of(results).rungs}) for name in record_of(results).varied
    }
    return drawn_map([each for each in record_of(results).rungs if each.name == variant], axes, results.device)


def drawn_map(
    rungs: Sequence[Rung], sizes: Mapping[str, Sequence[int]], device: str, here: Mapping[str, int] | None = None
) -> Picture:
    """Draw a grid of verdicts, with `here` outlined. Points that have no rung yet stay blank."""
    (across, xs), *second = sizes.items()
    down, ys = second[0] if second else ("", [0])

    def cell_of(values: Mapping[str, int]) -> tuple[int, int]:
        return xs.index(values[across]), ys.index(values[down]) if down else 0

    cells = {cell_of(each.values): _outcome(each) for each in rungs}
    where = "the GPU" if device == "gpu" else "the emulator"
    detail = f"{rungs[0].label}. Each cell is a run on {where}" + (
        f": {len(cells)} of {len(xs) * len(ys)} so far." if len(cells) < len(xs) * len(ys) else "."
    )
    inspected = {each.run.inspected for each in rungs if each.run and each.run.ok}
    if "none" in inspected:
        detail += " Races were not looked for."
    elif "sampled" in inspected:
        detail += " Races were looked for in a sample of blocks."
    figure, axes = picture(_headline(rungs, across, down), detail, height=1.65 + min(0.38 * len(ys), 4))
    columns, rows = zip(*cells, strict=True)
    colours = [_OUTCOMES[each][0] for each in cells.values()]
    draw_boxes(
        axes,
        [x - 0.5 for x in columns],
        [y - 0.5 for y in rows],
        1,
        1,
        facecolor=colours,
        edgecolor="white",
        linewidth=1.5,
    )
    for (x, y), outcome in cells.items():
        size = 12 if max(len(xs), 2 * len(ys)) <= 24 else 7
        draw_label(axes, x, y, _OUTCOMES[outcome][1], _OUTCOMES[outcome][2], size)
    if here and all(here[name] in values for name, values in sizes.items()):
        x, y = cell_of(here)
        draw_boxes(axes, x - 0.5, y - 0.5, 1, 1, facecolor="none", edgecolor=INK, linewidth=2, clip_on=False)
    for axis, values, most in ((axes.xaxis, xs, 64 // (1 + len(f"{xs[-1]:,}"))), (axes.yaxis, ys, 16)):
        step = -(-len(values) // most)
        axis.set_ticks(range(0, len(values), step), [f"{each:,}" for each in values[::step]])
    axes.set(xlim=(-0.5, len(xs) - 0.5), ylim=(-0.5, len(ys) - 0.5), xlabel=across, ylabel=down)
    axes.yaxis.set_visible(bool(down))
    without_frame(axes)
    offer_choice(figure, axes, lambda x, y: {across: xs[round(x)]} | ({down: ys[round(y)]} if down else {}))
    key = [
        Line2D([], [], marker="s", markersize=11, linestyle="", color=face, label=f"{symbol} {name}")
        for name, (face, symbol, _) in _OUTCOMES.items()
        if name in cells.values()
    ]
    add_key(figure, key)
    return figure


def _outcome(rung: Rung) -> str:
    return _BY_VERDICT.get(rung.verdict, "silently wrong" if rung.verdict in _SILENT else "crashes")


def _headline(rungs: Sequence[Rung], across: str, down: str) -> str:
    ran = [each for each in rungs if each.verdict != "refused"]
    failed = sum(each.verdict != "passed" for each in ran)
    if not failed:
        return f"All {len(ran)} runs pass" if ran else "Every run is refused"

    def passes_if_divisible(rung: Rung) -> bool:
        divisor = rung.values[down]
        return (rung.verdict == "passed") == (divisor > 0 and rung.values[across] % divisor == 0)

    if down and failed < len(ran) and all(map(passes_if_divisible, ran)):
        return f"{failed} of {len(ran)} runs fail: those where {down} does not divide {across}"
    return f"{failed} of {len(ran)} runs fail"
