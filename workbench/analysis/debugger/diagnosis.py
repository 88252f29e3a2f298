"""What an element's origin means, in words, and which lines to look at."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from workbench.analysis.debugger.suspects import Suspects
from workbench.core.comparison import told_apart
from workbench.core.job import Array, spelled
from workbench.core.origin import Dependence, Element, Write, elements_named
from workbench.core.provenance import SourceOfInstruction

_MOST_NAMED = 3


@dataclass(frozen=True)
class Diagnosis:
    headline: str
    sentences: list[str]
    suspects: list[int] = field(default_factory=list)
    advice: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        return "\n  ".join([self.headline, *self.sentences, *filter(None, [self.advice]), *self.notes])


class _Cause(NamedTuple):
    headline: str
    sentences: list[str]
    lines: list[int]
    what: str
    """What the lines decide."""


def named(element: Element, buffer: str, indices: Array | int) -> str:
    return elements_named(element.labels[buffer], element.shapes[buffer], indices)


def number(value: object) -> str:
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def who(element: Element, position: int) -> str:
    """The thread that made one of the writes."""
    write = element.write(position)
    launch = element.launches[_instruction(element, position).launch]
    kernel = f" of {write.kernel}" * (len({each.kernel for each in element.launches}) > 1)
    return f"thread {spelled(write.thread, launch.block)} of block {spelled(write.block, launch.grid)}{kernel}"


def diagnosis_of(element: Element) -> Diagnosis:
    found, own = element.provenance, named(element, element.buffer, element.index)
    notes = list(element.notes)
    if not found.write_count:
        return _unwritten(element, own, notes)
    sentences, dependence = [_writes(element)], element.dependence()
    if found.cut_short:
        notes.append(f"The inputs could not be followed. {found.cut_short}")
    elif not (dependence and dependence.missed.keys() & dependence.stray.keys()):
        used = [named(element, buffer, reads["index"]) for buffer, reads in found.reads.items()]
        sentences.append(f"It is made of {_listed(used, 'and')}." if used else "No input reached it.")
    notes += dependence.notes if dependence else []
    if not element.is_wrong:
        headline = f"{own} is {number(element.value)}" + ", as it should be" * (element.expected is not None)
        if dependence and dependence.missed:
            sentences.append(f"It never used {_all(element, dependence.missed, 'or')}, which other inputs would show.")
        return Diagnosis(headline, sentences, notes=notes)
    sentences.insert(0, "It is {}, and should be {}.".format(*told_apart(element.value, element.expected)))
    cause = _cause(element, own, dependence)
    return Diagnosis(cause.headline, sentences + cause.sentences, cause.lines, _advice(cause.lines, cause.what), notes)


def _cause(element: Element, own: str, dependence: Dependence | None) -> _Cause:
    """The most telling explanation that fits a wrong element that was written."""
    found, suspects = element.provenance, Suspects(element)
    if (count := _rival_writers(element)) > 1:
        headline = f"{own} was written by {count:,} threads, and the last one won"
        return _Cause(headline, [], suspects.of_writing(), "which thread writes where")
    missed, stray = (dependence.missed, dependence.stray) if dependence else ({}, {})
    were_loaded = any(np.isin(each, found.loaded.get(buffer, ())).any() for buffer, each in missed.items())
    if stray and (stray.keys() & missed.keys() or not missed):
        swaps = [_swap(element, buffer, stray[buffer], missed[buffer]) for buffer in stray if buffer in missed]
        sentences = [f"It used {each}." for each in swaps]
        if len(swaps) == 1:
            headline = f"{own} used {swaps[0]}"
        else:
            headline = (
                f"{own} never used {_all(element, missed, 'or')}"
                if missed
                else f"{own} also used {_all(element, stray, 'and')}"
            )
        lines = suspects.of_wrong_inputs(stray, were_loaded)
        return _Cause(headline, sentences * (len(swaps) > 1), lines, "which elements are taken")
    if missed:
        sentences = ["What it lacks was loaded, and was lost on the way."] * were_loaded
        lines = suspects.of_left_out(missed, were_loaded)
        return _Cause(f"{own} never used {_all(element, missed, 'or')}", sentences, lines, "what is left out")
    if dependence and dependence.is_rounding:
        sentences = ["It used the right inputs, and rounding alone can put it this far off."]
        return _Cause(f"{own} is most likely right, but for rounding", sentences, [], "")
    if dependence and (repeated := dependence.repeated):
        headline = f"{own} used {_all(element, repeated, 'and')} more often than the rest"
        return _Cause(headline, [], suspects.of_repeats(repeated), "how often an element is taken")
    if isinstance(element.value, float) and not math.isfinite(element.value):
        sentences = ["Look for an overflow, as of expf, a division by zero, or the root or logarithm of a negative."]
        return _Cause(f"{own} is {element.value}", sentences, suspects.of_arithmetic(), "what is computed")
    headline = f"{own} used the right inputs, in the wrong way" if dependence else f"{own} is wrong"
    return _Cause(headline, [], suspects.of_arithmetic(), "what is computed, and what is paired with what")


def _rival_writers(element: Element) -> int:
    """How many threads of its last launch stored different values to it."""
    found, last = element.provenance, _instruction(element, -1)
    is_rival = np.array([each.launch == last.launch and not each.is_atomic for each in found.instructions])
    rivals = is_rival[found.writes["at"]]
    return len(np.unique(found.writes[rivals][["block", "thread"]])) * (len(np.unique(found.values[rivals])) > 1)


def _unwritten(element: Element, own: str, notes: list[str]) -> Diagnosis:
    found, headline = element.provenance, f"Nobody wrote {own}"
    if found.nearest is None:
        return Diagnosis(headline, [f"Nothing of {element.labels[element.buffer]} was written."], notes=notes)
    write, launch = element.write(0), element.launches[_instruction(element, 0).launch]
    neighbour = named(element, element.buffer, found.nearest)
    sentences = [f"The nearest was {who(element, 0)}, which wrote {neighbour}{_on(write)}."]
    has_too_few = launch.blocks * launch.threads_per_block < math.prod(element.shapes[element.buffer])
    for axis, name in enumerate("xyz" * has_too_few):
        threads = launch.grid[axis] * launch.block[axis]
        if (
            found.nearest < element.index
            and write.block[axis] * launch.block[axis] + write.thread[axis] + 1 == threads > 1
        ):
            sentences.append(
                f"That is the last of the grid's {threads:,} threads along {name}: it may need more blocks."
            )
    is_meant = element.expected is not None and not element.is_wrong
    lines = [] if is_meant else Suspects(element).of_writing()
    return Diagnosis(headline, sentences, lines, _advice(lines, "which thread writes where"), notes)


def _writes(element: Element) -> str:
    count, last = element.provenance.write_count, element.write(-1)
    if count == 1:
        return f"It was written by {who(element, -1)}{_on(last)}."
    verb = "updated" if _instruction(element, -1).is_atomic else "written"
    return f"It was {verb} {count:,} times, last by {who(element, -1)}{_on(last)}."


def _on(write: Write) -> str:
    return f", on line {write.line}" if write.line else ""


def _instruction(element: Element, position: int) -> SourceOfInstruction:
    return element.provenance.instructions[int(element.provenance.writes[position]["at"])]


def _all(element: Element, indices: Mapping[str, Array], word: str) -> str:
    return _listed([named(element, *each) for each in indices.items()], word)


def _swap(element: Element, buffer: str, stray: Array, missed: Array) -> str:
    """What was used in place of what: the differences if they are few, or else the wholes, as a row and a column."""
    if 2 * len(stray) > len(used := element.provenance.reads[buffer]["index"]):
        stray, missed = used, np.union1d(np.setdiff1d(used, stray), missed)
    return f"{named(element, buffer, stray)} in place of {named(element, buffer, missed)}"


def _advice(lines: list[int], what: str) -> str:
    if len(lines) < 2:
        return f"Look at line {lines[0]}, which decides {what}." if lines else ""
    return f"Look at line {lines[0]}, then at {_listed(list(map(str, lines[1:])), 'and')}: they decide {what}."


def _listed(parts: list[str], word: str) -> str:
    parts = parts if len(parts) <= _MOST_NAMED else [*parts[:_MOST_NAMED], "more"]
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
