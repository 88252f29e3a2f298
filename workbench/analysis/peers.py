"""What a kernel is held against: the card's ceilings, and the vendor's library."""

import functools
import importlib.util
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.analysis.recorded import (
    is_for_the_usual_card,
    library_key,
    recorded_library_time,
    recorded_time,
    shipped_card,
)
from workbench.core.card import WARP
from workbench.core.finding import Rejected
from workbench.core.job import Array, Device
from workbench.core.operation import Launch, Operand, Operation, Values, library_routes
from workbench.core.request import RunRequest
from workbench.core.time_model import card_name
from workbench.core.timing import Timing
from workbench.ops.catalogue import operation_for, operations
from workbench.ops.catalogue.parts import rung
from workbench.ops.choosing import kernels_of
from workbench.ops.number_formats import stated_format
from workbench.ops.problem import Problem
from workbench.ops.running import run
from workbench.ops.sizes import bytes_moved, flops_of
from workbench.runner.host import Host
from workbench.runner.pool import card_of
from workbench.runner.workspace import Workspace
from workbench.system.cards import find_profile

_LIBRARY_SECONDS = 60.0
_library_times: dict[object, Timing | None] = {}
# Loose, since the library may take a short cut such as Winograd's. It only shows that the peer does the same job.
_LIBRARY_TOLERANCE = 1e-2

CEILINGS = (
    Operation(
        "copy",
        sizes={"n": 1 << 26},
        inputs={"x": "n"},
        outputs={"y": "n"},
        reference=lambda x: x,
        tolerance=0,
        variants=[rung("ceilings/copy", "", lambda n: Launch(threads=n // 4, block=256))],
    ),
    Operation(
        "multiply_add",
        sizes={"n": 1 << 22, "rounds": 1024},
        inputs={"x": "n", "a": Operand((), fill=lambda: 1), "b": Operand((), fill=lambda: 0)},
        outputs={"y": "n"},
        reference=lambda x: 36 * x,
        flops=lambda n, rounds: 16 * n * rounds,
        variants=[rung("ceilings/multiply_add", "", lambda n: Launch(threads=n, block=256))],
    ),
)


@dataclass(frozen=True)
class Ceilings:
    gb_per_s: float
    gflop_per_s: float
    origin: str
    """Completes "The ceilings were"."""

    def least_us(self, flops: int, nbytes: int) -> float:
        return max(flops / self.gflop_per_s, nbytes / self.gb_per_s) / 1e3


def _recorded_ceilings(device: Device) -> Ceilings | None:
    if device == "cpu" and not is_for_the_usual_card():
        card, rates = (profile := find_profile()).card, profile.rates
        flops = 2 * WARP * card.multiprocessors * rates.cycles_per_us / rates.float_cycles
        return Ceilings(rates.dram_bytes / 1e3, flops / 1e3, f"taken from the profile of {card_name(profile)}")
    if not _recording_applies(device):
        return None
    return _ceilings(
        [recorded_time(RunRequest(each, kernels_of(each)[0], each.sizes)) for each in CEILINGS], recorded=True
    )


def ceilings(device: Device, measure: bool) -> Ceilings | None:
    """The card's ceilings, measured or else recorded. Measuring takes some seconds, once."""
    wanted = device == "gpu" and (measure or _measured_ceilings.cache_info().currsize)
    return (_measured_ceilings() if wanted else None) or _recorded_ceilings(device)


@functools.cache
def _measured_ceilings() -> Ceilings | None:
    return _ceilings([run(each, device="gpu", inspect=False).timing for each in CEILINGS], recorded=False)


def _ceilings(timings: list[Timing | None], recorded: bool) -> Ceilings | None:
    (copy, arithmetic), (copying, computing) = CEILINGS, timings
    if copying is None or computing is None:
        return None
    bandwidth = bytes_moved(copy, copy.sizes) / copying.median_us / 1e3
    origin = f"{'recorded' if recorded else 'measured'} on {copying.card}"
    return Ceilings(bandwidth, flops_of(arithmetic, arithmetic.sizes) / computing.median_us / 1e3, origin)


def library_time(operation: Operation, values: Values, device: Device, measure: bool) -> tuple[Timing | None, bool]:
    """The library's time, and whether it is a recorded one."""
    if not is_built_in(operation):
        return None, False
    if _recording_applies(device) and (timing := recorded_library_time(operation, values)):
        return timing, True
    key = library_key(operation, values)
    if measure and device == "gpu" and has_library() and key not in _library_times:
        with Workspace("gpu") as workspace:
            _library_times[key] = measure_library(Problem(operation, values), workspace)
            workspace.replace_worker()  # PyTorch would go on holding its memory
    return _library_times.get(key) if device == "gpu" else None, False


def has_library() -> bool:
    return importlib.util.find_spec("torch") is not None


def measure_library(problem: Problem, workspace: Workspace) -> Timing | None:
    """The library's best time on a problem. None without a PyTorch that can use the card and has the operation."""
    return fastest(measure_routes(problem, workspace))


def fastest(routes: Mapping[str, Timing]) -> Timing | None:
    return min(routes.values(), key=lambda each: each.median_us, default=None)


def measure_routes(problem: Problem, workspace: Workspace) -> dict[str, Timing]:
    """The time of each of the library's ways, by name."""
    operation, values = problem.operation, problem.known | problem.inputs
    if not (has_library() and is_built_in(operation) and library_routes(operations[operation.name])):
        return {}
    try:
        timings, output = workspace.call(
            _LIBRARY_SECONDS, _time_library, operation.name, stated_format(operation), values
        )
    except Rejected:
        return {}
    expected = next(iter(problem.expected.values())).values
    error = np.abs(output.reshape(expected.shape) - expected).max()
    return timings if error <= _LIBRARY_TOLERANCE * np.abs(expected).max() else {}


def _time_library(
    host: Host, operation: str, dtype: Mapping[str, str], values: Mapping[str, Any]
) -> tuple[dict[str, Timing], Array]:
    """Run in the worker. It looks the routes up there, since a lambda cannot be sent."""
    assert host.backend.stopwatch
    return host.backend.stopwatch.time_library(library_routes(operation_for(operation, dtype)[0]), values)


def is_built_in(operation: Operation) -> bool:
    """Whether it is in the catalogue, or is a copy with other variants."""
    return operation.name in operations and operation.reference is operations[operation.name].reference


def _recording_applies(device: Device) -> bool:
    """Whether there is no GPU, or it is the kind that was recorded."""
    return device == "cpu" or card_of(device).name == shipped_card()
