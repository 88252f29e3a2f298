"""Where an estimated time goes: by cause, and by line."""

import textwrap

from matplotlib.axes import Axes

from workbench.analysis.estimates import estimate_of
from workbench.analysis.speed import own_timing
from workbench.core.estimate import Estimate, range_of
from workbench.core.result import Run, checked_run, evidence
from workbench.core.timing import format_time
from workbench.plots.palette import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY, VERMILION
from workbench.plots.style import Picture, grid_picture

_COLOURS = (VERMILION, BLUE, ORANGE, GREEN, PURPLE, SKY)
_MOST_LINES, _LEAST_SHARE, _WIDTH_OF_CODE = 5, 0.02, 78


def where_time_goes(run: Run | Estimate) -> Picture:
    """The estimated time by cause and by line, beside the measured or recorded one if there is one."""
    guess, source = (run, "") if isinstance(run, Estimate) else (estimate_of(checked_run(run)), evidence(run).source)
    if guess.us is None:
        raise ValueError(f"There is no estimate. {guess.reason}")
    us = guess.us
    shown = dict([pair for pair in guess.parts.items() if pair[1] >= _LEAST_SHARE * us][: len(_COLOURS)])
    colours = dict(zip(shown, _COLOURS, strict=False))
    if (rest := us - sum(shown.values())) >= us / 200:
        shown["the rest"] = rest
    by_time = sorted(guess.lines, key=lambda line: -sum(guess.lines[line].values()))
    lines = sorted(line for line in by_time[:_MOST_LINES] if sum(guess.lines[line].values()) >= _LEAST_SHARE * us)
    detail = [f"Estimated for {guess.card}, not measured: {range_of(guess)}. {_beside(run, guess)}", guess.advice]
    heights = [0.27 * len(shown) + 0.1, *[0.42 * len(lines) + 0.1] * bool(lines)]
    figure, panels = grid_picture(
        f"About {format_time(us)}, limited by {guess.limit}",
        "\n".join([*detail, *guess.notes]),
        0.65 + sum(heights) + 0.3 * len(heights),
        len(heights),
        1,
        height_ratios=heights,
    )
    end = 1.45 * max(*shown.values(), *(sum(guess.lines[line].values()) for line in lines), 0)
    for axes, title in zip(panels, ("By cause", "By line"), strict=False):
        axes.set(xlim=(0, end), xticks=[])
        axes.set_title(title, size=10.5, loc="left", color=INK, weight="bold")
        axes.spines["bottom"].set_visible(False)
        axes.tick_params(length=0)
    for position, (cause, part) in enumerate(shown.items()):
        panels[0].barh(position, part, 0.7, color=colours.get(cause, GREY))
        _label(panels[0], position, part, us, end)
    panels[0].set(yticks=range(len(shown)), yticklabels=list(shown), ylim=(len(shown) - 0.4, -0.6))
    if lines:
        _draw_lines(panels[1], guess, lines, source.split("\n"), colours, end)
    return figure


def _draw_lines(
    axes: Axes, guess: Estimate, lines: list[int], code: list[str], colours: dict[str, str], end: float
) -> None:
    for position, line in enumerate(lines):
        left = 0.0
        for cause, part in guess.lines[line].items():
            axes.barh(position + 0.2, part, 0.4, left, color=colours.get(cause, GREY))
            left += part
        _label(axes, position + 0.2, left, guess.us or 0, end)
        text = textwrap.shorten(code[line - 1], _WIDTH_OF_CODE, placeholder=" …") if line <= len(code) else ""
        axes.text(
            end / 200,
            position - 0.22,
            text,
            va="center",
            family="monospace",
            size=8,
            color=INK,
            parse_math=False,
            in_layout=False,
        )
    axes.set(yticks=range(len(lines)), yticklabels=[f"line {each}" for each in lines], ylim=(len(lines) - 0.45, -0.5))


def _label(axes: Axes, position: float, part: float, us: float, end: float) -> None:
    axes.text(part + end / 80, position, f"{part / us:.0%}, {format_time(part)}", va="center", color=INK, size=9.5)


def _beside(run: Run | Estimate, guess: Estimate) -> str:
    timing, is_recorded = own_timing(run) if isinstance(run, Run) else (None, False)
    if timing is None:
        return ""
    said = f"{'Recorded' if is_recorded else 'Measured'} on {timing.card}: {format_time(timing.median_us)}."
    if guess.card.split(maxsplit=1)[1] not in timing.card:
        return f"{said} That is another card{'' if is_recorded else '; `workbench calibrate` would add it'}."
    if (guess.low_us or 0) <= timing.median_us <= (guess.high_us or 0):
        return f"{said} The two agree."
    return f"{said} The two disagree, so trust that time, and doubt these causes."
