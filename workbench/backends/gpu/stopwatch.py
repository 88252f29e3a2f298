"""Times a job's launches with a cold L2 cache and without the host's launch overhead."""

import contextlib
import time
from collections.abc import Callable, Sequence

import numpy as np

from workbench.backends.gpu.buffers import GuardedBuffer
from workbench.backends.gpu.drivers.base import Driver, Stream
from workbench.backends.gpu.harness import Harness
from workbench.backends.gpu.variables import Snapshot

_FEWEST_SAMPLES, _USUAL_SAMPLES, _MOST_SAMPLES = 3, 30, 150
_SETTLED_SPREAD = 0.02
_SECONDS = 0.25

QueuedOnStream = tuple[int, Callable[[Stream], None]]
"""A launch's stream number, and a function that queues it on a stream."""


def sample_times(
    driver: Driver,
    launches: Sequence[QueuedOnStream],
    changed: Sequence[GuardedBuffer | Snapshot],
    harness: Harness,
    main: Stream,
    pulse: Callable[[], None],
    give_up_us: float,
) -> tuple[list[float], bool]:
    """Microseconds for each repeat of all the launches, and whether the stream could be held for them."""
    start, end = driver.event(), driver.event()
    others = {number: (driver.stream(), driver.event()) for number in {number for number, _ in launches} - {0}}

    def once(hold: bool) -> float:
        pulse()
        for buffer in changed:
            buffer.reset(main)
        harness.flush_l2(main)
        with harness.holding(main) if hold else contextlib.nullcontext():
            start.record(main)
            for stream, _ in others.values():
                stream.wait_for(start)
            for number, queue in launches:
                queue(others[number][0] if number else main)
            for stream, done in others.values():
                done.record(stream)
                main.wait_for(done)
            end.record(main)
        return end.microseconds_since(start)

    once(hold=True)  # the warm-up
    can_hold, deadline = not harness.hold_gave_up, time.monotonic() + _SECONDS
    samples = [once(can_hold) for _ in range(_FEWEST_SAMPLES)]
    if min(samples) > give_up_us:
        return samples, can_hold
    while len(samples) < _MOST_SAMPLES and time.monotonic() < deadline and not _settled(samples):
        samples.append(once(can_hold))
    return samples, can_hold


def _settled(samples: list[float]) -> bool:
    if len(samples) % _USUAL_SAMPLES:
        return False
    low, median, high = np.percentile(samples, [25, 50, 75])
    return bool(high - low <= _SETTLED_SPREAD * median)
