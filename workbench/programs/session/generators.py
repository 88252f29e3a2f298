"""cuRAND's generators on the host, which fill an array. They give NumPy's numbers, of the same distributions."""

from typing import TYPE_CHECKING

import numpy as np

from workbench.backends.context import Error, Span
from workbench.core.job import Array
from workbench.programs.session.calls import Failure

if TYPE_CHECKING:
    from workbench.programs.session.session import Session


class Generators:
    def __init__(self, session: "Session") -> None:
        self._session, self._generators = session, dict[int, np.random.Generator]()

    def create(self) -> int:
        self.seed(handle := len(self._generators) + 1, 0)
        return handle

    def seed(self, handle: int, seed: int) -> None:
        self._generators[handle] = np.random.default_rng(seed)

    def bits(self, handle: int, address: int, count: int) -> None:
        self._store(address, self._find(handle).integers(0, 1 << 32, count, np.uint32))

    def uniform(self, handle: int, address: int, count: int, size: int) -> None:
        self._store(address, (1 - self._find(handle).random(count)).astype(f"f{size}"))

    def normal(self, handle: int, address: int, count: int, size: int, mean: float, spread: float) -> None:
        self._store(address, self._find(handle).normal(mean, spread, count).astype(f"f{size}"))

    def _find(self, handle: int) -> np.random.Generator:
        if handle not in self._generators:
            raise Failure(Error.InvalidValue, f"{self._session.site.call} is given a generator that was never created.")
        return self._generators[handle]

    def _store(self, address: int, values: Array) -> None:
        session = self._session
        session.notes["cuRAND's generators on the host give NumPy's numbers, not the library's own sequence."] = None
        if values.size:
            place = session.copies.place(Span(address, values.nbytes), "writes")
            session.copies.write(place, values.view(np.uint8)[: place.span.width])
