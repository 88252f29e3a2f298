"""Leaps over most rounds of a long counted loop, and lets those that it runs stand for the rest.

A few rounds show which registers grow by a fixed step, and how far the loop's tests are from ending it. Those registers
are then moved to the middle rounds, and after them to the last. The results are rubbish, but the addresses are right.
"""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from workbench.backends.emulator.execution.decoding import Decoding, Step
from workbench.backends.emulator.execution.flow import Block, Routine
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.execution.latch import Latch
from workbench.backends.emulator.ptx.syntax import Immediate, Name
from workbench.backends.emulator.ptx.values import UNSIGNED
from workbench.core.job import Array

# The rounds that are watched, the rounds that stand for the rest, and what a leap is a multiple of, so that stages and
# sectors come round as they would have. The second set is for loops within loops.
_USUAL, _HURRIED = (6, 8, 24), (4, 2, 2)
_EFFORT_TO_HURRY, _MOST_STANDING = 1.5e8, 512

Test = tuple[Block, int]
"""The place of a comparison of whole numbers."""


@dataclass
class _Round:
    lanes: Array
    registers: dict[str, Array]
    gaps: list[Array]
    """For each test, how far its two sides are apart."""
    branch_gaps: dict[int, Array]


@dataclass(eq=False)
class Loop:
    blocks: list[Block]
    tests: list[Test]
    """Those that can end it."""
    on_leap: Callable[[int, int], None]
    """Told the rounds that were run since `on_start`, and those that are leapt over."""
    on_start: Callable[[], None]
    weight: float = 1
    """The rounds that the one in progress stands for."""
    is_repeating: bool = False
    _seen: list[_Round] = field(default_factory=list)
    _gaps: dict[int, Array] = field(default_factory=dict)
    _branch_gaps: dict[int, Array] = field(default_factory=dict)
    _plan: Iterator[None] | None = None

    def breakpoints(self) -> Iterator[tuple[Block, int, Step]]:
        for number, (block, at) in enumerate(self.tests):
            yield block, at, functools.partial(self._note_gap, self._gaps, number, block.decoded[at])
        for number, (block, at) in enumerate(self._branches):
            yield block, at, functools.partial(self._note_gap, self._branch_gaps, number, block.decoded[at])
        yield self.blocks[-1], 0, self._end_round

    def begin_round(self) -> None:
        if not self.is_repeating:
            self.weight, self._seen, self._plan = 1, [], None
        self.is_repeating = False
        self._gaps.clear()
        self._branch_gaps.clear()

    @functools.cached_property
    def _branches(self) -> list[Test]:
        """The tests that choose between paths within a round."""
        choices = [each.decoded[-1] for each in self.blocks if each.decoded and len(each.successors) > 1]
        return [each for each in _tests_of(choices, self.blocks)[0] if each not in self.tests]

    @functools.cached_property
    def _period(self) -> int:
        """The rounds after which its branches repeat themselves, where they test a remainder."""
        makers = {name: op for block in self.blocks for op in block.decoded for name in op.writes}
        pending, period = [name for block, at in self._branches for name in block.decoded[at].reads], 1
        while pending:
            if (op := makers.pop(pending.pop(), None)) and not op.site and not op.reads.isdisjoint(self._written):
                mask = op.operands[-1].value if op.name == "and" and isinstance(op.operands[-1], Immediate) else 0
                is_divided = op.name == "rem" or op.instruction.spelling.startswith("mul.hi")
                period, pending = max(period, int(mask) + 1, _MOST_STANDING * is_divided), [*pending, *op.reads]
        return period

    @staticmethod
    def _note_gap(gaps: dict[int, Array], number: int, test: Decoding, group: Group) -> None:
        is_signed = ".u" not in test.instruction.spelling
        first, second = (
            np.array([each.value], np.int64) if isinstance(each, Immediate) else _whole(group[each.text], is_signed)
            for each in test.operands[1:3]
            if isinstance(each, Immediate | Name)
        )
        gaps[number] = first - second

    def _end_round(self, group: Group) -> None:
        self.is_repeating, self._group = True, group
        if self._plan and next(self._plan, "ended") != "ended":
            return
        self._plan, (watched, *_) = None, _HURRIED if group.batch.machine.effort > _EFFORT_TO_HURRY else _USUAL
        if self._seen and len(self._seen[-1].lanes) != len(group.lanes):
            self._seen = []
        if not self._seen:
            self.on_start()
        names = self.blocks[0].live_in & self._written if len(self._seen) in (0, 1, watched - 1) else ()
        self._seen.append(
            _Round(
                group.lanes, {name: group[name] for name in names}, list(self._gaps.values()), dict(self._branch_gaps)
            )
        )
        if len(self._seen) >= watched:
            seen, self._seen = self._seen, []
            if all(len(each.gaps) == len(self.tests) for each in seen) and seen[-1].registers:
                self._plan = self._leaps(seen, _USUAL if watched == _USUAL[0] else _HURRIED)
                next(self._plan, None)

    @functools.cached_property
    def _written(self) -> set[str]:
        return {name for block in self.blocks for op in block.decoded for name in op.writes}

    def _leaps(self, seen: list[_Round], sizes: tuple[int, int, int]) -> Iterator[None]:
        """Runs at the end of each round, from the last that was watched."""
        (_, standing, multiple), span = sizes, len(seen) - 1
        first, second, last = seen[0], seen[1], seen[-1]
        if len({len(gap) for each in seen for gap in each.gaps} - {1, len(last.lanes)}):
            return
        slopes = [b - a for a, b in zip(first.gaps, second.gaps, strict=True)]
        if any((z - a != span * slope).any() for a, z, slope in zip(first.gaps, last.gaps, slopes, strict=True)):
            return
        left = min(_rounds_until_zero(*pair) for pair in zip(last.gaps, slopes, strict=True))
        # A branch that is about to go the other way ends the stretch that these rounds can stand for.
        left = left if math.isinf(left) else min([left, *_turns(first, second, last, span)])
        if self._period > standing and sizes is _USUAL:
            standing = min(4 * self._period, _MOST_STANDING)
        if math.isinf(left) or (spare := int(left) - standing - 2) < 2 * standing:
            return
        multiple = multiple if spare > 8 * multiple else 2
        steps = dict(_steps(first, second, last, span))
        before = spare // 2 // multiple * multiple
        after = (spare - before) // multiple * multiple
        self._leap(steps, before, span)
        yield
        expected = (gap + (before + 1) * slope for gap, slope in zip(last.gaps, slopes, strict=True))
        if len(self._group.lanes) != len(last.lanes) or any(
            (a != b).any() for a, b in zip(self._gaps.values(), expected, strict=False)
        ):
            return  # its counter is kept in memory
        standing += spare - before - after
        self.weight = 1 + (before + after) / standing
        self.on_start()
        for _ in range(standing):
            yield
        self.weight = 1
        if len(self._group.lanes) == len(last.lanes):
            self._leap(steps, after, standing)

    def _leap(self, steps: dict[str, Array], rounds: int, watched: int) -> None:
        for name, step in steps.items():
            value = self._group[name]
            self._group[name] = (value.view(step.dtype) + step * np.array(rounds).astype(step.dtype)).view(value.dtype)
        self.on_leap(watched, rounds)


def _whole(value: Array, is_signed: bool) -> Array:
    return value.view(f"{'i' if is_signed else 'u'}{value.itemsize}").astype(np.int64)


def _rounds_until_zero(gap: Array, slope: Array) -> float:
    rounds = -gap / np.where(slope, slope, np.nan)
    return float(np.min(rounds, where=rounds >= 0, initial=np.inf))


def _turns(first: _Round, second: _Round, last: _Round, span: int) -> Iterator[float]:
    for number, now in last.branch_gaps.items():
        a, b = first.branch_gaps.get(number), second.branch_gaps.get(number)
        if a is not None and b is not None and len(a) == len(b) == len(now) and (now - a == span * (b - a)).all():
            yield _rounds_until_zero(now, b - a)


def _steps(first: _Round, second: _Round, last: _Round, span: int) -> Iterator[tuple[str, Array]]:
    for name, now in last.registers.items():
        values = first.registers.get(name), second.registers.get(name), now
        if all(each is not None and each.dtype.kind in "iu" and each.itemsize == now.itemsize for each in values):
            a, b, z = (each.view(UNSIGNED[now.itemsize]) for each in values if each is not None)
            if (step := b - a).any() and (z - a == step * np.array(span, step.dtype)).all():
                yield name, step


def counted_loops(routine: Routine) -> Iterator[tuple[list[Block], list[Test]]]:
    """The blocks and the tests of each loop that only comparisons of whole numbers can end."""
    for latch in routine.blocks:
        if isinstance(latch.control, Latch) and not latch.control.polls:
            blocks = routine.blocks[latch.successors[0].rank : latch.rank + 1]
            exits = [each.decoded[-1] for each in blocks if each.decoded and set(each.successors) - set(blocks)]
            tests, are_all = _tests_of(exits, blocks)
            if are_all and tests:
                yield blocks, tests


def _tests_of(branches: list[Decoding], blocks: list[Block]) -> tuple[list[Test], bool]:
    """The tests within some blocks that decide some branches, and whether nothing else there does."""
    places = {name: (block, at) for block in blocks for at, op in enumerate(block.decoded) for name in op.writes}
    pending, tests, are_all = [name for op in branches for name in op.reads], [], True
    while pending:
        if place := places.pop(pending.pop(), None):
            spelling = (op := place[0].decoded[place[1]]).instruction.spelling
            if op.name == "setp" and spelling[-3] in "sub" and len(op.operands) == 3:
                tests.append(place)
            elif spelling.endswith(".pred"):
                pending += op.reads
            else:
                are_all = False
    return tests, are_all
