"""`run.steps`: what one thread did, line by line."""

import math
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from workbench.analysis.debugger.replayable import in_worker, replayable, seconds_for
from workbench.compiler.debug_info import for_debugging
from workbench.compiler.kernel import compile_kernel
from workbench.compiler.prepare import prepare
from workbench.core.card import WARP
from workbench.core.finding import Rejected
from workbench.core.job import Dim3, Job, spelled
from workbench.core.recording import Goal, Recording, ThreadToRecord
from workbench.core.result import Run, evidence
from workbench.core.steps import Steps
from workbench.runner.host import Host
from workbench.system.limits import how_to_raise, limits

# A tab records this many steps at a time, half of them before the one that it shows.
_WINDOW = 3000
_latest: WeakKeyDictionary[Run, tuple[object, Recording]] = WeakKeyDictionary()


def steps(
    run: Run, block: Any, thread: Any, launch: int | str, start: int, headers: bool, timeout: float | None
) -> Steps:
    if isinstance(start, bool) or not isinstance(start, int | np.integer) or start < 0:
        raise ValueError(f"start must be a step's number, zero or more, not {start!r}.")
    place = thread_at(run, launch, block, thread)
    found = _recorded(run, ThreadToRecord(*place, Goal(int(start)), 0, limits.steps, seconds_for(timeout), headers))
    end, notes = found.first + len(found.records), list(found.notes)
    if found.found is None:
        found = replace(found, records=[], first=int(start))
    elif found.is_full:
        notes.append(f"The thread goes on: start={end} gives its next steps. {how_to_raise('steps')}")
    notes += [f"The steps end at a fault: {found.fault}"] * bool(found.fault)
    return Steps(replace(found, notes=notes), place[2] % WARP)


def sought(run: Run, place: tuple[int, int, int], headers: bool, goal: Goal) -> Recording:
    """Steps round the one that meets a goal. Those recorded last serve again, if they can tell."""
    if run in _latest and _latest[run][0] == (place, headers):
        known = _latest[run][1]
        numbered = enumerate(known.records, known.first)
        met = (at for at, each in numbered if goal.is_met(at, each, place[2] % WARP, known.memory))
        if goal.is_end and known.reaches_end and known.records:
            return replace(known, found=known.first + len(known.records) - 1)
        if known.first <= goal.start and ((found := next(met, None)) is not None or known.reaches_end):
            return replace(known, found=found)
    asked = ThreadToRecord(*place, goal, _WINDOW // 2, _WINDOW, seconds_for(None), headers)
    _latest[run] = (place, headers), _recorded(run, asked)
    return _latest[run][1]


def thread_at(run: Run, launch: int | str, block: Any, thread: Any) -> tuple[int, int, int]:
    """The position of a launch, and a block and a thread of it, flat."""
    replayable(run)
    launches = evidence(run).launches
    names = [each.kernel for each in launches]
    if not (launch in names or (isinstance(launch, int) and -len(names) <= launch < len(names))):
        raise ValueError(
            f"There is no launch {launch!r}. Give a position or a name among: {', '.join(map(str, names))}."
        )
    position = names.index(launch) if isinstance(launch, str) else launch % len(names)
    return position, _flat("block", block, launches[position].grid), _flat("thread", thread, launches[position].block)


def _flat(what: str, index: Any, sizes: Dim3) -> int:
    try:
        parts = [operator.index(each) for each in (index if isinstance(index, Sequence) else [index])]
    except TypeError:
        raise ValueError(f"{what} must be a whole number, or (x, y, z), not {index!r}.") from None
    bounds = sizes if len(parts) > 1 else (math.prod(sizes),)
    if not 0 < len(parts) <= 3 or not all(0 <= part < size for part, size in zip(parts, bounds, strict=False)):
        raise ValueError(f"There is no {what} {index!r}: the launch has {spelled(sizes, sizes)} {what}s.")
    return sum(part * math.prod(sizes[:axis]) for axis, part in enumerate(parts))


def _recorded(run: Run, asked: ThreadToRecord) -> Recording:
    found = in_worker(asked.seconds, _record, replayable(run).job, asked)
    return replace(found, notes=[*found.notes, *["The run was replayed on the emulator."] * (run.device == "gpu")])


def _record(host: Host, job: Job, asked: ThreadToRecord) -> Recording:
    from workbench.backends.emulator.debugging.stepping import record

    job, kernels, _ = host.compile(prepare, job, host.backend.target)
    launch, target = job.launches[asked.launch], host.backend.target.replace("sm_", "compute_")
    try:
        debug = host.compile(compile_kernel, for_debugging(launch.program), launch.kernel, target)
    except Rejected:
        debug = None  # inline assembly may need the optimiser to make an operand constant
    return record(job, kernels, debug, asked, host.report)
