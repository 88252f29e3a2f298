"""Asynchronous copies that have started and not yet been waited for."""

from dataclasses import dataclass

import numpy as np

from workbench.backends.emulator.memory.site import Site
from workbench.core.job import Array


@dataclass(frozen=True, eq=False)
class Copy:
    site: Site
    lanes: Array
    addresses: Array
    words: list[Array]

    def only(self, chosen: Array) -> "Copy":
        return Copy(self.site, self.lanes[chosen], self.addresses[chosen], [word[chosen] for word in self.words])


class InFlight:
    def __init__(self, lanes: int) -> None:
        self._commits = np.zeros(lanes, np.int32)
        self._copies: list[tuple[Copy, Array]] = []
        """Each with the number of commits that its lanes had made before it."""

    def start(self, copy: Copy) -> None:
        self._copies.append((copy, self._commits[copy.lanes]))

    def commit(self, lanes: Array) -> None:
        self._commits[lanes] += 1

    def finish(self, lanes: Array, newest_left: int) -> list[Copy]:
        """Removes and gives these lanes' committed copies, but for those of their newest groups."""
        horizon = np.zeros_like(self._commits)
        horizon[lanes] = self._commits[lanes] - newest_left
        copies, self._copies, finished = self._copies, [], []
        for copy, numbers in copies:
            done = numbers < horizon[copy.lanes]
            if done.any():
                finished.append(copy.only(done))
            if not done.all():
                self._copies.append((copy.only(~done), numbers[~done]))
        return finished
