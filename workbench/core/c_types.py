"""A variable's C type, and how to read its bytes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core.formats import BFLOAT16
from workbench.core.job import Array

POINTER = "P8"


@dataclass(frozen=True)
class CType:
    """A number, a pointer, a struct, or with a `shape` an array of one of those."""

    itemsize: int
    number: str = ""
    """NumPy's kind and bytes, B2 for bfloat16, or POINTER. Empty for a struct."""
    shape: tuple[int, ...] = ()
    members: tuple[tuple[str, int, "CType"], ...] = ()
    """Each with its offset."""

    @property
    def size(self) -> int:
        return self.itemsize * math.prod(self.shape)

    def numbers(self, raw: bytes) -> Array:
        """The numbers in some bytes, flat. A struct's are its words."""
        if self.number == "B2":
            return np.frombuffer(raw, BFLOAT16).astype(np.float32)
        return np.frombuffer(raw, {POINTER: "u8", "": f"u{math.gcd(len(raw), 4)}"}.get(self.number, self.number))

    def value(self, raw: bytes, known: bytes, pointer: Callable[[int], object]) -> Any:
        """Plain Python: a number, a dict of members, or nested lists. `known` marks set bytes; the rest are None."""
        if self.shape:
            inner = CType(self.itemsize, self.number, self.shape[1:], self.members)
            spans = (slice(at * inner.size, (at + 1) * inner.size) for at in range(self.shape[0]))
            return [inner.value(raw[span], known[span], pointer) for span in spans]
        if not self.number:
            return {name: own.value(raw[at:], known[at:], pointer) for name, at, own in self.members}
        if not all(known[: self.itemsize]):
            return None
        number = self.numbers(raw[: self.itemsize])[0].item()
        return pointer(number) if self.number == POINTER else number
