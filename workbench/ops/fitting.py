"""Whether a variant at some sizes is within a device's reach, and if not, sizes that are."""

import contextlib
import math
from dataclasses import replace

from workbench.core.card import EMULATED, Card
from workbench.core.job import Device
from workbench.core.operation import Operation, Values
from workbench.core.request import RunRequest
from workbench.core.result import Refusal
from workbench.ops.jobs import MOST_ELEMENTS, build_job, refusal
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.sizes import NoSuchShape, flops_of, with_derived
from workbench.ops.watchdog import watchdog_refusal
from workbench.runner.capacity import too_much_memory
from workbench.runner.pool import card_of

_MOST_EMULATED_FLOPS = 3e9
_MOST_EMULATED_THREADS = 8e6
_MOST_EMULATED_OUTPUTS = 8e6
_SHARE_FOR_A_CHECK, _KEPT_MULTIPLE = 1 / 40, 32
_LANES_AT_FULL_PACE = 2048


def refusal_on(device: Device, request: RunRequest, is_patient: bool) -> Refusal | None:
    """Why a device will not run a request, with sizes that it would. One who `is_patient` gave a time limit."""
    card, smaller = card_of(device), replace(request, source=None)

    def obstacle(at: RunRequest) -> Refusal | None:
        return refusal(at, card) or (None if device == "gpu" or is_patient else _too_slow(at))

    if not (found := obstacle(smaller)):
        return None if is_patient else watchdog_refusal(request, card)
    while _is_large(smaller, card, is_patient) and (halved := _halved(request.operation, smaller.values)):
        if not obstacle(smaller := replace(smaller, values=halved)):
            changes = ", ".join(f"{name}={value}" for name, value in halved.items() if value != request.values[name])
            return replace(found, text=f"{found.text} It would fit with {changes}.")
    return found


def checkable(request: RunRequest) -> RunRequest | None:
    """Smaller sizes for a request whose only obstacle is the emulator's pace. They keep their remainders."""
    if refusal(request, EMULATED) or not _too_slow(smaller := replace(request, source=None)):
        return None
    while _too_slow(smaller, _share_for_a_check(smaller)) and (
        halved := _halved(request.operation, smaller.values, _KEPT_MULTIPLE)
    ):
        if refusal(replace(smaller, values=halved), EMULATED):
            break
        smaller = replace(smaller, values=halved)
    return None if _too_slow(smaller) else replace(request, values=smaller.values)


def _share_for_a_check(request: RunRequest) -> float:
    """Less for a launch of few threads, since the emulator pays for each instruction however few lanes run it."""
    threads = max(each.blocks * each.threads_per_block for each in build_job(request).launches)
    return _SHARE_FOR_A_CHECK * max(1 / 16, min(1, threads / _LANES_AT_FULL_PACE))


def _is_large(request: RunRequest, card: Card, is_patient: bool) -> bool:
    with contextlib.suppress(ValueError):
        outline = build_job(request)
        if too_much_memory(outline, card) or max(math.prod(each.shape) for each in outline.buffers) > MOST_ELEMENTS:
            return True
        return card is EMULATED and not is_patient and bool(_too_slow(request))
    return False


def _halved(operation: Operation, values: Values, multiple: int = 0) -> dict[str, int]:
    """The values with the largest size halved that can be, by whole `multiple`s if given. Empty if there is none."""
    for name in sorted(operation.sizes, key=lambda each: -values[each]):
        with contextlib.suppress(NoSuchShape):
            size = values[name]
            half = size - size // 2 // multiple * multiple if multiple and size >= 2 * multiple else size // 2
            if size > 1 and with_derived(operation, smaller := {**values, name: half}):
                return smaller
    return {}


def _too_slow(request: RunRequest, share: float = 1) -> Refusal | None:
    outline = build_job(request)
    threads = sum(each.blocks * each.threads_per_block for each in outline.launches)
    outputs = sum(math.prod(outline.buffer(name).shape) for name in request.operation.outputs)
    # A user's kernel has no formula for its work, and a round of a loop is about a multiplication and an addition.
    rounds = threads * request.operation.rounds(request.values) if isinstance(request.operation, OwnKernel) else 0
    for amount, limit, scale, unit in (
        (rounds, _MOST_EMULATED_FLOPS / 2, 1e9, "billion rounds of its loops"),
        (flops_of(request.operation, request.values), _MOST_EMULATED_FLOPS, 1e9, "GFLOP"),
        (outputs, _MOST_EMULATED_OUTPUTS, 1e6, "million outputs"),
        (threads, _MOST_EMULATED_THREADS, 1e6, "million threads"),
    ):
        if amount > share * limit:
            shown = math.ceil(10 * amount / scale) / 10
            return Refusal(
                f"This is {shown:,.1f} {unit}, and the emulator's limit is {limit / scale:g} {unit}. "
                "Use a GPU, or give a timeout= in seconds to wait for it."
            )
    return None
