"""The lines of the first barriers that each block passes, for the timeline of a race."""

from workbench.core.job import Array

_MOST_BARRIERS = 4096


class BarrierLog:
    def __init__(self) -> None:
        self._events: list[tuple[Array, int | None]] = []
        self._followed: dict[int, list[int | None]] = {}

    @property
    def is_full(self) -> bool:
        return len(self._events) >= _MOST_BARRIERS

    def passed(self, blocks: Array, line: int | None) -> None:
        self._events.append((blocks, line))
        for block, lines in self._followed.items():
            if block in blocks:
                lines.append(line)

    def follow(self, block: int) -> list[int | None]:
        """The block's barriers so far. The list grows as the block goes on."""
        if block not in self._followed:
            self._followed[block] = [line for blocks, line in self._events if block in blocks]
        return self._followed[block]
