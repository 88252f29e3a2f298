"""What the driver's error after a launch means."""

from workbench.backends.context import Error
from workbench.backends.gpu.drivers.base import DriverFailed
from workbench.core.card import WATCHDOG_SECONDS, Card
from workbench.core.finding import Finding

# Windows resets a card that keeps the display waiting, and the driver may then say no more than these.
_VAGUE = (Error.LaunchFailure, Error.Unknown)
_SLACK = 0.9


def is_watchdog(failure: DriverFailed, card: Card, seconds: float) -> bool:
    """Whether a display's watchdog ended a kernel, which had run for so long."""
    is_likely = card.has_watchdog and failure.error in _VAGUE and seconds >= _SLACK * WATCHDOG_SECONDS
    return failure.error is Error.LaunchTimeout or is_likely


def finding_for(failure: DriverFailed, kernel: str, card: Card, seconds: float, is_lost: bool) -> Finding:
    if is_watchdog(failure, card, seconds):
        return Finding(
            "timeout",
            f"{card.name} also drives a display, and its watchdog stopped {kernel}, as it does any kernel after about "
            f"{WATCHDOG_SECONDS:g} s. Check that its loops can end; if they can, use smaller sizes or more launches.",
        )
    if is_lost:
        return Finding("crash", f'The GPU stopped {kernel}: "{failure}".')
    return Finding("launch", f'The GPU refused to launch {kernel}: "{failure}".')
