"""Finds threads that reach a barrier in different rounds of a loop, and threads that go round one and then exit.

A thread that leaves by a `return` before the barrier is sound, as a card counts it as arrived. Only the marks tell that
from an `if` round the barrier, or which round a thread is in once its loop is unrolled.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from workbench.backends.emulator.execution.batch import Batch
from workbench.backends.emulator.execution.decoding import Decoding, Step
from workbench.backends.emulator.execution.findings import Findings
from workbench.backends.emulator.execution.flow import Routine
from workbench.backends.emulator.execution.group import Frame, Group
from workbench.backends.emulator.execution.observer import Observer
from workbench.backends.emulator.observers.marked.probes import kind_of, marks_in, numbers_of
from workbench.backends.emulator.observers.skipped_barriers import call_path
from workbench.backends.emulator.ptx.syntax import CallPath, Instruction
from workbench.compiler.source.marked_source import Mark
from workbench.core.finding import Severity
from workbench.core.job import Array

_DEEPEST = 4
_ROUND_BITS = 40
_ROUND_MASK = (1 << _ROUND_BITS) - 1


class _Events:
    """Where each lane last did something: the number of its call path, or zero, and the rounds that it was in."""

    def __init__(self, width: int) -> None:
        self.paths, self.rounds = np.zeros(width, np.int64), np.zeros((width, _DEEPEST), np.int64)
        self.others_waited = np.zeros(width, bool)
        """At a barrier. It tells the order on one line, for which a compiler may give one place."""


class Rounds(Observer):
    """A lane's rounds have, for each loop that it is in, outermost first, the loop's mark and below that its count."""

    def __init__(self, routines: Iterable[Routine], marks: Sequence[Mark], findings: Findings) -> None:
        self._marks, self._findings = marks, findings
        self._paths: dict[CallPath, int] = {(): 0}
        self.breakpoints = [
            (block, position, self._at_mark(op))
            for block, position, op in marks_in(routines, "round", "leave", "returns", "touch")
        ]

    def start_batch(self, batch: Batch) -> None:
        self._batch, self._unsettled = batch, batch.alive.copy()
        self._depths = np.zeros(batch.width, np.int64)
        self._rounds = np.zeros((batch.width, _DEEPEST), np.int64)
        self._ended = np.zeros((batch.width, _DEEPEST), np.int64)
        """The rounds that each lane last left, from which it counts on."""
        self._touched, self._returned = _Events(batch.width), _Events(batch.width)

    def barrier(self, lanes: Array, frame: Frame, instruction: Instruction, for_whole_block: bool) -> None:
        if not for_whole_block:
            return
        batch, blocks = self._batch, lanes // self._batch.stride
        leaders = np.full(len(batch.blocks), -1)
        leaders[blocks[::-1]] = lanes[::-1]
        if self._depths.any():
            self._compare_rounds(lanes, leaders[blocks], instruction.line)
        gone = np.flatnonzero(self._unsettled & ~batch.alive)
        if len(gone := gone[leaders[gone // batch.stride] >= 0]):
            self._unsettled[gone] = False
            self._judge_absent(gone, leaders[gone // batch.stride], call_path(frame, instruction), instruction.line)

    def _at_mark(self, op: Decoding) -> Step:
        kind, loop = kind_of(op), sum(numbers_of(op)) + 1 << _ROUND_BITS

        def enter(group: Group) -> None:
            lanes = group.lanes[self._depths[group.lanes] < _DEEPEST]
            depths = self._depths[lanes]
            last = self._ended[lanes, depths]
            self._rounds[lanes, depths] = np.where(last & ~_ROUND_MASK == loop, last, loop) + 1
            self._ended[lanes, np.minimum(depths + 1, _DEEPEST - 1)] = 0
            self._depths[group.lanes] += 1

        def leave(group: Group) -> None:
            self._depths[group.lanes] -= 1
            lanes = group.lanes[self._depths[group.lanes] < _DEEPEST]
            depths = self._depths[lanes]
            self._ended[lanes, depths], self._rounds[lanes, depths] = self._rounds[lanes, depths], 0

        def note(group: Group) -> None:
            # What all do together comes before every barrier that is still to be reached.
            if kind == "returns" or len(group.lanes) < self._batch.living:
                events, lanes = self._touched if kind == "touch" else self._returned, group.lanes
                events.paths[lanes] = self._paths.setdefault(call_path(group.frame, op.instruction), len(self._paths))
                events.rounds[lanes] = self._rounds[lanes]
                if kind == "touch":
                    waiting = self._batch.scheduler.rendezvous.blocks_at_barriers()
                    events.others_waited[lanes] = waiting[lanes // self._batch.stride]

        return enter if kind == "round" else leave if kind == "leave" else note

    def _compare_rounds(self, lanes: Array, leaders: Array, line: int | None) -> None:
        own, theirs = self._rounds[lanes], self._rounds[leaders]
        apart = (own != theirs) & (own >> _ROUND_BITS == theirs >> _ROUND_BITS)
        if len(positions := np.flatnonzero(apart.any(axis=1))):
            first, depth = positions[0], int(np.argmax(apart[positions[0]]))
            problem = (
                f"reaches this barrier in {self._round(own[first, depth])}, while {self._batch.who(leaders[first])} "
                f"is at it in round {theirs[first, depth] & _ROUND_MASK:,}. Every thread must reach it in every round: "
                "move __syncthreads() out of the branch, and let no continue jump over it."
            )
            self._report(lanes[positions], problem, line, "error")

    def _judge_absent(self, gone: Array, leaders: Array, barrier: CallPath, line: int | None) -> None:
        skipped = (self._returned.paths[gone] == 0) | self._is_after(self._returned, gone, leaders, barrier)
        gone, leaders = gone[skipped], leaders[skipped]
        if not len(gone):
            return
        if (went_on := self._is_after(self._touched, gone, leaders, barrier)).any():
            gone, leaders = gone[went_on], leaders[went_on]
        rounds = self._rounds[leaders[0]]
        when = f" in {self._round(rounds[rounds > 0][-1])}" if rounds.any() else ""
        advice = (
            "Give every thread the same rounds, and guard the work inside the loop but not the barrier."
            if when
            else "Close the branch before __syncthreads(), and open it again afterwards."
        )
        if went_on.any():
            lines = [each for each, _ in list(self._paths)[self._touched.paths[gone[0]]] if each]
            problem = f"skips this barrier{when} and goes on to touch memory on line {lines[-1]}. {advice}"
        else:
            problem = (
                f"skips this barrier{when} and then exits, while {self._batch.who(leaders[0])} waits at it. CUDA "
                f"leaves that undefined: it works on some cards and may hang on others. {advice}"
            )
        self._report(gone, problem, line, "error" if went_on.any() else "warning")

    def _is_after(self, events: _Events, lanes: Array, leaders: Array, barrier: CallPath) -> Array:
        """Whether each lane's event comes after the barrier that its leader is at: by their rounds, then by place."""
        is_after: Array = np.array([_is_later(each, barrier) for each in self._paths])[events.paths[lanes]]
        is_after |= (
            np.array([each == barrier for each in self._paths])[events.paths[lanes]] & events.others_waited[lanes]
        )
        own, theirs = events.rounds[lanes], self._rounds[leaders]
        in_common = np.logical_and.accumulate(own >> _ROUND_BITS == theirs >> _ROUND_BITS, axis=1)
        for depth in reversed(range(_DEEPEST)):
            apart = in_common[:, depth] & (own[:, depth] != theirs[:, depth])
            is_after = np.where(apart, own[:, depth] > theirs[:, depth], is_after)
        return is_after

    def _round(self, packed: int) -> str:
        return f"round {packed & _ROUND_MASK:,} of the loop on {self._marks[(packed >> _ROUND_BITS) - 1].place}"

    def _report(self, lanes: Array, problem: str, line: int | None, severity: Severity) -> None:
        message = f"{self._batch.who(lanes[0]).capitalize()} {problem}"
        finding = self._batch.finding("barrier", message, line, lanes[0], severity=severity, count=len(lanes))
        self._findings.add_marked(finding)


def _is_later(path: CallPath, barrier: CallPath) -> bool:
    for own, other in zip(path, barrier, strict=False):
        if own != other or not own[0]:
            return bool(own[0] and other[0]) and own > other
    return False
