"""`run.explain`: why an element holds what it does."""

import functools
import math
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from threadpoolctl import threadpool_limits

from workbench.analysis.debugger.dependence import counted_again, dependence_of
from workbench.analysis.debugger.diagnosis import diagnosis_of
from workbench.analysis.debugger.replayable import Replayable, in_worker, replayable, seconds_for
from workbench.compiler.prepare import prepare
from workbench.core.card import EMULATED
from workbench.core.comparison import Comparison
from workbench.core.conditioning import is_rounding
from workbench.core.job import Job
from workbench.core.origin import Dependence, Element, Origin
from workbench.core.provenance import Provenance
from workbench.core.result import Run, evidence
from workbench.ops.fitting import refusal_on
from workbench.runner.capacity import refusal_of
from workbench.runner.host import Host

_latest: WeakKeyDictionary[Run, tuple[tuple[str, int], Origin]] = WeakKeyDictionary()


def explain(run: Run, name: str, index: int | Sequence[int], timeout: float | None = None) -> Origin:
    found, seconds, request = replayable(run), seconds_for(timeout), evidence(run).request
    if not isinstance(name, str) or name not in found.aliases:
        raise ValueError(f"This run has no array {name!r}. Its arrays are {', '.join(found.labels.values())}.")
    buffer = found.aliases[name]
    wanted = buffer, _flat(name, index, found.buffers[buffer].shape)
    if _latest.get(run, [None])[0] != wanted:
        obstacle = refusal_on("cpu", request, bool(timeout)) if request and request.operation.outputs else None
        if reason := obstacle or refusal_of(found.job, "cpu", EMULATED, bool(timeout)):
            raise ValueError(f"Explaining replays the run on the emulator. {reason}")
        element = _element(run, found, *wanted, in_worker(seconds, _trace, found.job, *wanted, seconds))
        diagnosis = diagnosis_of(element)
        _latest[run] = wanted, Origin(element, diagnosis.summary, diagnosis.suspects)
    return _latest[run][1]


def first_to_explain(run: Run, name: str | None, index: int | Sequence[int] | None) -> tuple[str, int | Sequence[int]]:
    """Fill in what was left out: the worst output, and its first wrong element."""
    found = replayable(run)
    if name is None:
        unwritten = [each.name for each in found.job.buffers if each.contents is None and each.fetch]
        worst = sorted(found.comparisons, key=lambda each: -found.comparisons[each].worst)
        if not (candidates := [*worst, *unwritten, *list(found.buffers)[::-1]]):
            raise ValueError("This run has no arrays.")
        name = found.labels[candidates[0]]
    if index is None and (checked := found.comparisons.get(buffer := found.aliases.get(name, ""))):
        index = int(np.argmax(checked.excess > 1)) * math.prod(found.buffers[buffer].shape) // checked.excess.size
    return name, 0 if index is None else index


def _flat(name: str, index: Any, shape: tuple[int, ...]) -> int:
    try:
        parts = [operator.index(each) for each in (index if np.iterable(index) else [index])]
    except TypeError:
        raise ValueError(f"An index is a whole number, or one for each axis, not {index!r}.") from None
    sizes = shape if len(parts) == len(shape) else (math.prod(shape),)
    if len(parts) != len(sizes) or not all(-size <= part < size for part, size in zip(parts, sizes, strict=True)):
        raise ValueError(f"{name} has shape {shape}, so it has no element {index!r}.")
    return int(np.ravel_multi_index(parts, sizes, mode="wrap")) if parts else 0


def _trace(host: Host, job: Job, name: str, index: int, seconds: float) -> Provenance:
    from workbench.backends.emulator.debugging.origins import provenance_of

    job, kernels, _ = host.compile(prepare, job, host.backend.target)
    buffer = next(each for each in (*job.buffers, *job.symbols) if each.name == name)
    return provenance_of(job, kernels, buffer, index, seconds, host.report)


def _element(run: Run, found: Replayable, buffer: str, index: int, provenance: Provenance) -> Element:
    shapes, checked = {name: each.shape for name, each in found.buffers.items()}, found.comparisons.get(buffer)
    value, expected, is_wrong, notes, own = None, None, False, [], slice(index, index + 1)
    if checked and (parts := checked.actual.size // math.prod(shapes[buffer])) == 1:
        provenance = replace(provenance, values=checked.expected.as_numbers(provenance.values))
    replayed = provenance.values[-1] if provenance.write_count else None
    if checked:
        own = slice(index * parts, (index + 1) * parts)  # a complex number is compared as two
        value, expected = (np.squeeze(each.flat[own]).tolist() for each in (checked.actual, checked.expected.values))
        is_wrong = bool((checked.excess.flat[own] > 1).any())
        room = 2 * float(checked.expected.tolerance.flat[own.start])
        if parts == 1 and replayed is not None and not np.isclose(replayed, value, 1e-6, room, equal_nan=True):
            notes.append(f"The replay gives {replayed:.7g} instead, so the value depends on the order of the threads.")
    elif replayed is not None:
        value = replayed.tolist()
    if run.device == "gpu":
        notes.append("The run was replayed on the emulator.")
    if provenance.fault:
        notes.append(f"The replay ends at a fault: {provenance.fault}")
    dependence = functools.cache(lambda: _dependence(found, buffer, own, checked, provenance, is_wrong))
    launches, source = evidence(run).launches, evidence(run).source
    return Element(
        buffer, index, value, expected, is_wrong, provenance, launches, found.labels, shapes, source, dependence, notes
    )


def _dependence(
    found: Replayable, buffer: str, own: slice, checked: Comparison | None, provenance: Provenance, is_wrong: bool
) -> Dependence | None:
    if checked is None or (reference := checked.expected.reference) is None or provenance.cut_short:
        return None
    if provenance.is_steered and not is_wrong:
        return Dependence()  # other values there are other cases, and may be no valid input at all
    nothing = np.zeros(0, np.int64)
    reached = {
        name: provenance.reads[name]["index"] if name in provenance.reads else nothing
        for name in reference.inputs
        if name in found.buffers
    }
    # The zero that atomics add to, or that nobody touched, is no input that the kernel missed.
    if buffer in reached and not reference.inputs[buffer].any():
        del reached[buffer]
    is_left_alone = not provenance.write_count and any(
        each.name == buffer and each.contents is not None for each in found.job.buffers
    )
    is_steered, is_oblivious = provenance.is_steered or is_left_alone, provenance.is_oblivious
    # On a busy machine, BLAS's threads take thirty times as long over a small product as one does.
    with threadpool_limits(1):
        known = dependence_of(reference, own, reached, is_steered, is_oblivious, is_wrong)
    if known is None or known.missed or known.stray or not is_wrong:
        return known
    repeated = counted_again(reference, own, provenance.reads, checked.actual.flat[own.start])
    rounds = not repeated and is_rounding(checked.actual, checked.expected.values, reference, uses_all_inputs=True)
    return replace(known, repeated=repeated, is_rounding=rounds)
