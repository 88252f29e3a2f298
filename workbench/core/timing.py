"""Measured times."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Timing:
    median_us: float
    spread_us: float
    """The interquartile range."""
    samples: tuple[float, ...] = field(repr=False)
    card: str

    def __str__(self) -> str:
        return f"{format_time(self.median_us)} on {self.card}"


def timing_of(samples_us: list[float], card: str) -> Timing:
    low, median, high = np.percentile(samples_us, [25, 50, 75])
    return Timing(float(median), float(high - low), tuple(samples_us), card)


def format_time(microseconds: float) -> str:
    if microseconds >= 1e6:
        return f"{microseconds / 1e6:,.2f} s"
    if microseconds >= 1e3:
        return f"{microseconds / 1e3:.2f} ms"
    return f"{microseconds:.1f} µs"
