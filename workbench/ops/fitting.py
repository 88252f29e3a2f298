"""Whether a variant at some sizes is within a device's reach, and if not, sizes that are."""

import contextlib
import math

from workbench.model.card import EMULATED, Card
from workbench.model.job import Device
from workbench.ops.jobs import MOST_ELEMENTS, build_job, program_of, refusal
from workbench.ops.operation import Operation, Values, Variant
from workbench.ops.sizes import NoSuchShape, flops_of, with_derived
from workbench.runner.capacity import too_much_memory
from workbench.runner.pool import card_of

_MOST_EMULATED_FLOPS = 3e9
_MOST_EMULATED_THREADS = 8e6
_MOST_EMULATED_OUTPUTS = 8e6


def refusal_on(device: Device, operation: Operation, variant: Variant, values: Values, is_patient: bool) -> str | None:
    """A caller who gave a time limit `is_patient`, and may give the emulator any amount of work."""
    card = card_of(device)

    def obstacle(at: Values) -> str | None:
        return refusal(operation, variant, at, card) or (
            None if device == "gpu" or is_patient else _too_slow(operation, variant, at)
        )

    if not (reason := obstacle(values)):
        return None
    smaller = dict(values)
    while _is_large(operation, variant, smaller, card, is_patient) and (smaller := _halved(operation, smaller)):
        if not obstacle(smaller):
            changes = ", ".join(f"{name}={value}" for name, value in smaller.items() if value != values[name])
            return f"{reason} It would fit with {changes}."
    return reason


def _is_large(operation: Operation, variant: Variant, values: Values, card: Card, is_patient: bool) -> bool:
    with contextlib.suppress(ValueError):
        outline = build_job(operation, variant, values, program_of(operation, variant, values))
        if too_much_memory(outline, card) or max(math.prod(each.shape) for each in outline.buffers) > MOST_ELEMENTS:
            return True
        return card is EMULATED and not is_patient and bool(_too_slow(operation, variant, values))
    return False


def _halved(operation: Operation, values: Values) -> dict[str, int]:
    """The largest size that can be halved. Empty if there is none."""
    for name in sorted(operation.sizes, key=lambda each: -values[each]):
        with contextlib.suppress(NoSuchShape):
            if values[name] > 1 and with_derived(operation, smaller := {**values, name: values[name] // 2}):
                return smaller
    return {}


def _too_slow(operation: Operation, variant: Variant, values: Values) -> str | None:
    outline = build_job(operation, variant, values, program_of(operation, variant, values))
    threads = sum(each.blocks * each.threads_per_block for each in outline.launches)
    outputs = sum(math.prod(outline.buffer(name).shape) for name in operation.outputs)
    for amount, limit, scale, unit in (
        (flops_of(operation, values), _MOST_EMULATED_FLOPS, 1e9, "GFLOP"),
        (outputs, _MOST_EMULATED_OUTPUTS, 1e6, "million outputs"),
        (threads, _MOST_EMULATED_THREADS, 1e6, "million threads"),
    ):
        if amount > limit:
            shown = math.ceil(10 * amount / scale) / 10
            return (
                f"This is {shown:,.1f} {unit}, and the emulator's limit is {limit / scale:g}. "
                "Use a GPU, or give a timeout= in seconds to wait for it."
            )
    return None
