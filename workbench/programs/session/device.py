"""What a program may ask about its one device."""

import functools
from typing import TYPE_CHECKING

from workbench.backends.context import Error
from workbench.core.attributes import EMULATED_MEMORY_BYTES
from workbench.programs.session.calls import Failure
from workbench.runner.pool import card_of

if TYPE_CHECKING:
    from workbench.programs.session.session import Session

# By cudaLimit: the stack, the printf buffer and the heap.
_LIMITS = {0: 1024, 1: 1 << 20, 2: 8 << 20}


class DeviceQueries:
    def __init__(self, session: "Session") -> None:
        self._session, self.card, self._limits = session, card_of(session.workspace.device), dict(_LIMITS)
        self._attribute = functools.cache(session.context.attribute)

    def count(self) -> int:
        return 1

    def current(self) -> int:
        return 0

    def choose(self, device: int) -> None:
        if device != 0:
            raise Failure(Error.InvalidDevice)

    def attribute(self, number: int, device: int = 0) -> int:
        self.choose(device)
        return self._attribute(number)

    def describe(self, device: int = 0) -> tuple[str, int]:
        self.choose(device)
        if self.card.memory_bytes:
            return self.card.name, self.card.memory_bytes
        return "Kernel Workbench emulator", EMULATED_MEMORY_BYTES

    def memory(self) -> tuple[int, int]:
        return self._session.context.free_bytes(), self.describe()[1]

    def limit(self, which: int) -> int:
        return self._limits.get(which, 0)

    def set_limit(self, which: int, value: int) -> None:
        self._limits[which] = value
        self._session.notes[
            "cudaDeviceSetLimit is accepted, but the stack, the heap and printf keep their usual sizes."
        ] = None
