"""Keeps the presets under a display's watchdog, which resets the card and blanks the screen when it fires."""

from collections.abc import Mapping

from workbench.core.card import H100, WATCHDOG_SECONDS, Card
from workbench.core.request import RunRequest
from workbench.core.result import Refusal
from workbench.ops.catalogue import operations
from workbench.ops.number_formats import every_format
from workbench.ops.sizes import flops_of
from workbench.ops.sources import is_edited
from workbench.system.recordings import shipped_recording

# A multiprocessor may be this much slower than an H100's, as in a laptop. And the guess must leave this much room.
_SLOWER, _MARGIN = 1.3, 0.75


def watchdog_refusal(request: RunRequest, card: Card) -> Refusal | None:
    """Why a rung is too slow for this card at a preset's sizes, judging by its time on an H100."""
    operation, most = request.operation, _MARGIN * WATCHDOG_SECONDS
    formats = every_format(operations[operation.name]) if operation.name in operations else ()
    shipped = [variant for each in formats for variant in each.variants]
    if not card.has_watchdog or request.variant not in shipped or is_edited(request):
        return None
    if (seconds := likely_seconds(request, request.values, card)) is None or seconds <= most:
        return None
    presets = {name: {**request.values, **sizes} for name, sizes in operation.presets.items()}
    safe = [name for name, values in presets.items() if (likely_seconds(request, values, card) or most) < most]
    largest = max(safe, key=lambda name: flops_of(operation, presets[name]), default=None)
    return Refusal(
        f"could take {seconds:.1f} s on {card.name}, judging by its time on an H100, and the display's "
        f"watchdog stops a kernel at about {WATCHDOG_SECONDS:g} s. "
        + (f'The preset "{largest}" stays under that. ' if largest else "")
        + "To try it anyway, give a timeout= in seconds.",
        request.variant.name,
    )


def likely_seconds(request: RunRequest, values: Mapping[str, int], card: Card) -> float | None:
    """The recorded time at these sizes in float32, scaled by the card's multiprocessors. None where there is none."""
    name, sizes = (request.operation.name, request.variant.name), {f"{e}={values[e]}" for e in request.operation.sizes}
    times = [
        us
        for key, (us, _) in shipped_recording().times.items()
        if key[:2] == name and sizes <= {*key[2].split()} and "dtype=" not in key[2]
    ]
    return _SLOWER * max(1, H100.multiprocessors / card.multiprocessors) * min(times) / 1e6 if times else None
