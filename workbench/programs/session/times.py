"""Estimated times for a program's launches on the emulator."""

import math
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from workbench.core.job import Launch
from workbench.programs.session.modules import Function
from workbench.programs.session.snapshots import Snapshot
from workbench.runner.estimating import estimate_job
from workbench.runner.workspace import Workspace
from workbench.system.cards import find_profile

if TYPE_CHECKING:
    from workbench.programs.session.session import Session

_MOST_BYTES, _SECONDS = 64 << 20, 3.0
# Whole arguments within this factor share an estimate, so a loop's counter costs few. And the most for one shape.
_ALIKE, _MOST_ESTIMATES = 1.15, 100


class Times:
    def __init__(self, session: "Session") -> None:
        self._session, self._profile = session, find_profile()
        self._known: dict[object, float | None] = {}
        self._made = Counter[object]()

    def of(self, function: Function, launch: Launch) -> float | None:
        """Call it before the launch, whose results could change the path that it takes."""
        shape = function, launch.grid, launch.block, launch.shared
        key = (
            *shape,
            None,
            *(round(math.log(1 + abs(int(each)), _ALIKE)) for each in launch.args if isinstance(each, np.integer)),
        )
        if key not in self._known and self._made[shape] < _MOST_ESTIMATES:
            self._made[shape] += 1
            job = Snapshot(self._session, function, launch, _MOST_BYTES).job
            # In another worker, so that nothing that goes wrong there costs the program its memory.
            with Workspace("cpu", self._session.workspace.monitor) as workspace:
                guess = estimate_job(workspace, job, self._profile, seconds=_SECONDS, kernels=[function.kernel])
            self._known[key] = self._known[shape] = guess.us
            if guess.us is None and self._session.events.are_used:
                self._session.notes[f"{function.name} has no estimate, so events count it as taking no time."] = None
        return self._known.get(key, self._known[shape])
