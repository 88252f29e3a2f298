"""`wb.limits`: how much one job may take. A worker is sent them with every call."""

import math
from dataclasses import dataclass, fields

import numpy as np


@dataclass
class Limits:
    source_bytes: int = 1 << 20
    compile_seconds: int = 60
    compile_bytes: int = 4_000_000_000
    buffer_bytes: int = 8_000_000_000
    variable_bytes: int = 256 << 20
    printf_bytes: int = 1 << 20
    output_bytes: int = 16 << 20
    trace_rounds: int = 64
    trace_addresses: int = 400_000
    followed_values: int = 24_000_000
    steps: int = 50_000

    def __setattr__(self, name: str, value: object) -> None:
        if name not in (names := [each.name for each in fields(self)]):
            raise ValueError(f"There is no limit {name!r}. The limits are: {', '.join(names)}.")
        if isinstance(value, bool) or not isinstance(value, int | float | np.integer) or not 1 <= value < math.inf:
            raise ValueError(f"{name} must be a number, 1 or more, not {value!r}.")
        super().__setattr__(name, int(value))


limits = Limits()


def how_to_raise(name: str) -> str:
    return f"To raise the limit, set wb.limits.{name}, or pass --limit {name}=N."
