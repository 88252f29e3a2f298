"""Clocks. They advance, so that a loop that waits on one ends, but say nothing of a card's speed."""

import time

import numpy as np

from workbench.backends.emulator.execution.decoding import Decoding, Step
from workbench.backends.emulator.execution.group import Group
from workbench.backends.emulator.ptx.values import UNSIGNED

CLOCKS = ("%clock", "%clock64", "%globaltimer")
_WARNING = (
    "The emulator has no cycles to count, so this clock only counts up. Run on a GPU for times that mean something."
)


def read_clock(op: Decoding, register: str, size: int) -> Step:
    target = op.writer(op.operands[0])

    def step(group: Group) -> None:
        machine = group.batch.machine
        # libcu++ reads the timer in every wait, to choose how long to sleep, so that earns no warning.
        if register == "%globaltimer":
            now = time.time_ns()
        else:
            now = machine.tick()
            group.batch.report("unsupported", _WARNING, op.line, group.lanes[:1], "warning", place="clock")
        group[target] = np.array([now]).astype(UNSIGNED[size])

    return step
