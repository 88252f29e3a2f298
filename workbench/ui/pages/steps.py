"""The tab that steps through one thread. It is text throughout, so that a step costs no drawing."""

from collections.abc import Iterator

import numpy as np

from workbench.analysis.debugger.seeking import Position, position_for
from workbench.core.card import WARP
from workbench.core.job import Array, spelled, unflattened
from workbench.core.result import Run, evidence
from workbench.core.steps import Step, shown
from workbench.ui.pages.controls import View, field, leading, link
from workbench.ui.pages.markup import Markup, tag

_MOST_ROWS, _MOST_COLUMNS, _WRAPPED_AT = 32, 34, 16
_MOST_ELEMENTS_OF_A_VARIABLE = 64


def steps_page(run: Run, view: View) -> Markup:
    try:
        at = position_for(run, view)
    except ValueError as error:
        if "block" not in view and "thread" not in view:
            raise
        at = position_for(run, {"launch": view.get("launch", 0)})
        at = Position(at.place, at.recording, at.step, str(error))
    page = _Page(run, at, {key: view[key] for key in ("variable", "headers") if view.get(key)})
    return tag("div", "kw-page kw-steps", *page.parts())


class _Page:
    def __init__(self, run: Run, at: Position, settings: View) -> None:
        self._run, self._at, self._recording, self._variable = run, at, at.recording, settings.get("variable")
        self._launch, self._lane = evidence(run).launches[at.place[0]], at.place[2] % WARP
        self._thread = {**dict(zip(("launch", "block", "thread"), at.place, strict=True)), **settings}
        self._here = {**self._thread, "step": at.step or 0}

    def parts(self) -> Iterator[Markup]:
        recording, number = self._recording, self._at.step
        yield tag("div", "kw-controls", *self._choosers())
        if number is None:
            yield tag("div", "kw-message", "This thread runs no line of this source.")
            return
        step, before = (self._step(each) for each in (number, number - 1))
        assert step
        last = recording.first + len(recording.records) - 1
        faults = bool(recording.fault and number == last)
        yield tag("div", "kw-controls", *self._transport(number, last))
        yield tag("div", "kw-controls", *self._jumps(step))
        if faults and (fault := recording.fault):
            yield tag(
                "div",
                "kw-remark",
                f"{'This line faults' if fault.line == step.line else 'The block stops here'}: {fault.message}",
            )
        if self._at.remark:
            yield tag("div", "kw-remark", self._at.remark)
        title = f"{'At' if faults else 'After'} line {step.line}" + f" of {step.header}" * bool(step.header)
        title += f", in {step.function}" * bool(step.function)
        state = [tag("b", "", title), *(tag("div", "kw-access", each) for each in step.accesses)]
        yield tag("div", "kw-debugger", self._source(step), tag("div", "", *state, self._variables(step, before)))
        yield from self._lanes(step, before, number)
        yield from self._shared(step, number)
        yield from (tag("div", "kw-aside", each) for each in recording.notes if each not in self._at.remark)

    def _step(self, number: int) -> Step | None:
        recording = self._recording
        is_held = number >= recording.first
        return Step(recording.records[number - recording.first], recording.memory, self._lane) if is_held else None

    def _choosers(self) -> Iterator[Markup]:
        launches, (position, block, thread) = evidence(self._run).launches, self._at.place
        for at, each in enumerate(launches) if len(launches) > 1 else ():
            name = f"{at + 1}. {each.kernel}"
            yield tag("b", "", name) if at == position else link(name, "steps", {"launch": at})
        for name, index, sizes in (("block", block, self._launch.grid), ("thread", thread, self._launch.block)):
            yield field(name, "steps", self._here, name, index, (0, int(np.prod(sizes)) - 1))
            if sizes[1:] != (1, 1):
                yield tag("span", "kw-aside", spelled(unflattened(index, sizes), sizes))
        if '#include "' in evidence(self._run).source:
            enters = not self._thread.get("headers")
            yield link(f"step {'into' if enters else 'over'} headers", "steps", {**self._thread, "headers": enters})

    def _transport(self, number: int, last: int) -> Iterator[Markup]:
        is_whole = self._recording.reaches_end

        def button(text: str, name: str, view: View, is_possible: bool) -> Markup:
            return leading(
                "button", "kw-key" + " kw-idle" * (not is_possible), text, "steps", {**self._thread, **view}, name
            )

        yield button("|◂", "First step", {"step": 0}, number > 0)
        yield button("◂", "Step back", {"step": max(0, number - 1)}, number > 0)
        yield button("▸", "Step on", {"step": number + 1}, number < last or not is_whole)
        yield button("▸|", "Last step", {"end": True}, number < last or not is_whole)
        yield field("", "steps", self._thread, "step", number, (0, last + (not is_whole)), "range")
        yield tag("span", "kw-count", f"step {number + 1:,} of {'more than ' * (not is_whole)}{last + 1:,}")

    def _jumps(self, step: Step) -> Iterator[Markup]:
        rounds = list(step.rounds.items())
        for depth, (line, number) in enumerate(rounds):
            view = {**self._here, "rounds": rounds[: depth + 1]}
            yield field(f"loop on line {line}, round", "steps", view, "round", number, (0, 2**31))
        yield link("first NaN", "steps", {**self._here, "nan": ""})
        for at, each in enumerate(self._run.findings):
            if each.thread:
                yield link(f"{each.kind}{f' on line {each.line}' * bool(each.line)}", "steps", {"finding": at})
        yield tag("span", "kw-aside", "Click a line to run on to it.")

    def _source(self, step: Step) -> Markup:
        here = {**self._here, "header": step.header or ""}
        rows = (
            leading("div", "kw-lit" * (line == step.line), f"{line:>3} {text}", "steps", {**here, "line": line})
            for line, text in enumerate(self._recording.texts[step.header or ""].rstrip().split("\n"), start=1)
        )
        return tag("div", "kw-pane kw-follows", *rows)

    def _variables(self, step: Step, before: Step | None) -> Markup:
        rows, changed = [], _changed(step, before)
        for name, value in reversed(step.variables.items()):  # the newest first, so that it needs no scrolling
            text = shown(value, _MOST_ELEMENTS_OF_A_VARIABLE)
            since = (
                link("since when?", "steps", {**self._here, "nan": name})
                if "nan" in text and not isinstance(value, str)
                else ""
            )
            cells = (
                tag("td", "", link(name, "steps", {**self._here, "variable": name})),
                tag("td", "kw-value", f"{text} ", since),
            )
            rows.append(tag("tr", "kw-changed" * (name in changed), *cells))
        return tag("div", "kw-variables", tag("table", "", *rows))

    def _lanes(self, step: Step, before: Step | None, number: int) -> Iterator[Markup]:
        """The chosen variable, or else the newest in which the lanes differ."""
        small = [name for name, value in step.variables.items() if not isinstance(value, list)]
        newest = [each for each in (*reversed(_changed(step, before)), *reversed(small)) if each in small]
        preferred = [
            self._variable,
            *(each for each in newest if len({*map(repr, step.lanes(each))} - {"None"}) > 1),
            *newest,
        ]
        if not (
            name := next(
                (each for each in preferred if each in small or (each == self._variable and each in step.variables)),
                None,
            )
        ):
            return
        values, first = step.lanes(name), self._at.place[2] - self._lane
        active = self._recording.records[number - self._recording.first].active
        cells = []
        for lane, value in enumerate(values[: self._launch.threads_per_block - first]):
            style = "kw-lane" + " kw-own" * (lane == self._lane) + " kw-idle" * (not active >> lane & 1)
            content = Markup(tag("small", "", str(first + lane)) + tag("span", "", shown(value, 4, digits=4)))
            cells.append(
                leading("div", style, content, "steps", {**self._here, "thread": first + lane, "variable": name})
            )
        aside = "Faded threads did not run this line with yours. " * (active.bit_count() < len(cells))
        yield tag(
            "div",
            "kw-message",
            tag("b", "", f"{name} across the warp "),
            tag("span", "kw-aside", f"{aside}Click a name above, or a thread."),
        )
        yield tag("div", "kw-lanes", *cells)

    def _shared(self, step: Step, number: int) -> Iterator[Markup]:
        record = self._recording.records[number - self._recording.first]
        if not any(each.space == "shared" for each in self._recording.memory):
            return
        title = (
            f"at barrier {record.barriers:,}, on line {record.shared[0]}"
            if record.shared
            else "is shown at each barrier"
        )
        moves = [link("◂ previous", "steps", {**self._here, "barrier": record.barriers - 1})] * (record.barriers > 1)
        moves.append(link("next barrier ▸", "steps", {**self._here, "barrier": record.barriers + 1}))
        yield tag("div", "kw-controls", tag("b", "", f"Shared memory {title}"), *moves)
        yield tag("div", "kw-arrays", *(_array(name, array) for name, array in step.shared.items()))


def _changed(step: Step, before: Step | None) -> list[str]:
    earlier = before.variables if before and before.function == step.function else {}
    return [name for name, value in step.variables.items() if repr(earlier.get(name)) != repr(value)]


def _array(name: str, array: Array) -> Markup:
    """Its numbers, shaded by size. A long row is wrapped, and bytes that nothing wrote are dots."""
    flat, is_unset = np.ma.filled(array, 0).reshape(-1), np.ma.getmaskarray(array).reshape(-1)
    width = array.shape[-1] if array.ndim > 1 and array.shape[-1] > 1 else _WRAPPED_AT
    sizes = np.nan_to_num(np.abs(flat.astype(float)), posinf=0)
    shares, values = (sizes / (sizes.max(initial=0) or 1)).tolist(), flat.tolist()
    rows = [
        tag("tr", "", tag("th", ""), *(tag("th", "", str(at)) for at in range(min(width, len(flat), _MOST_COLUMNS))))
    ]
    for start in range(0, len(flat), width)[:_MOST_ROWS]:
        places = range(start, min(start + width, len(flat)))[:_MOST_COLUMNS]
        cells = (_shaded("·" if is_unset[at] else shown(values[at], digits=3), shares[at]) for at in places)
        rows.append(tag("tr", "", tag("th", "", str(start // width if array.ndim > 1 else start)), *cells))
    is_cut = width > _MOST_COLUMNS or len(flat) > width * _MOST_ROWS
    title = name + "".join(f"[{each}]" for each in array.shape) + ", its first rows and columns" * is_cut
    return tag("div", "", tag("div", "kw-aside", title), tag("div", "kw-array", tag("table", "", *rows)))


def _shaded(text: str, share: float) -> Markup:
    return Markup(tag("td", "", text).replace(' class=""', f' style="--share: {share:.2f}"', 1))
