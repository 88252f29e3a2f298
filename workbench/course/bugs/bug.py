"""An entry of the gallery: an operation with a broken variant and a fixed one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench.analysis.code import Change, changes
from workbench.core.finding import Kind
from workbench.core.job import Pointer
from workbench.core.operation import Dispatch, Launch, Operation, Values, Variant
from workbench.core.result import Run
from workbench.ops.choosing import resolve
from workbench.ops.jobs import build_job, refusal
from workbench.ops.running import run
from workbench.ops.sizes import checked_values
from workbench.ops.sources import text_of
from workbench.runner.pool import card_of, choose_device
from workbench.system.folders import KERNELS

Launcher = Callable[..., Launch | Sequence[Launch]]
FAULT = "has the bug"


@dataclass(frozen=True)
class Bug:
    title: str
    symptom: str
    """As its victim saw it."""
    cause: str
    kind: Kind
    operation: Operation
    """Its presets are the sizes that show the bug, and then those that hide it."""
    timeout: float | None = None
    may_hang_a_card: bool = False

    def __post_init__(self) -> None:
        """Make the sizes that show the bug its defaults."""
        operation, showing = self.operation, self.showing
        sizes = {name: showing.get(name, default) for name, default in operation.sizes.items()}
        parameters = {
            name: replace(each, default=showing.get(name, each.default)) for name, each in operation.parameters.items()
        }
        object.__setattr__(self, "operation", replace(operation, sizes=sizes, parameters=parameters))

    @property
    def showing(self) -> Values:
        return next(iter(self.operation.presets.values()))

    def device_for(self, wanted: str) -> str:
        """The emulator stands in for a card that lacks the exhibit's instructions, or that it could hang."""
        request = resolve(self.operation, "fixed", checked_values(self.operation, self.showing))
        is_too_new = request.variant.capability and refusal(request, card_of(choose_device(wanted)))
        return "cpu" if is_too_new or self.may_hang_a_card else wanted

    def run(self, variant: str, device: str, sizes: Values | None = None) -> Run:
        settings: dict[str, Any] = {
            "device": self.device_for(device),
            "inspect": True,
            "timeout": self.timeout,
            **(sizes or self.showing),
        }
        return run(self.operation, variant, **settings)

    def fix(self) -> Change:
        return changes("broken", self._as_text("broken"), "fixed", self._as_text("fixed"))

    def _as_text(self, name: str) -> str:
        """The source, and then its buffers and launches as host code would have them."""
        request = resolve(self.operation, name, checked_values(self.operation, self.showing))
        job, host = build_job(request), [f"// {request.note}"] if request.note else []
        host += [f"allocate({each.name}, {each.nbytes} bytes);" for each in job.buffers]
        for each in job.launches:
            grid, block = (str(sizes).replace(", 1, 1)", ")").replace(", 1)", ")") for sizes in (each.grid, each.block))
            arguments = ", ".join(
                value.buffer if isinstance(value, Pointer) else str(np.asarray(value)) for value in each.args
            )
            host.append(f"{each.kernel or 'kernel'}<<<{grid}, {block}>>>({arguments});")
        return "\n".join([text_of(request.variant), *host])


def both_texts(file: str, breaking: Mapping[str, str], inlined: str | None = None) -> tuple[str, str]:
    """The broken text and the fixed one, which is the file. `breaking` maps pieces of it to their wrong forms.

    `inlined` is a header to write out in place, so that the bug may lie there.
    """
    fixed = (KERNELS / f"{file}.cu").read_text(encoding="utf-8")
    if inlined:
        header = (KERNELS / inlined).read_text(encoding="utf-8").partition("#pragma once\n")[2]
        fixed = fixed.replace(f'#include "{inlined}"\n', header)
    broken = fixed
    for right, wrong in breaking.items():
        if broken.count(right) != 1:
            raise ValueError(f"{file} must have {right!r} exactly once.")
        broken = broken.replace(right, wrong)
    return broken, fixed


def forms(
    file: str,
    launch: Launcher,
    breaking: Mapping[str, str] | None = None,
    broken_launch: Launcher | None = None,
    inlined: str | None = None,
) -> list[Variant | Dispatch]:
    """The broken and fixed variants, from `both_texts`."""
    broken, fixed = both_texts(file, breaking or {}, inlined)
    return [Variant("broken", broken, broken_launch or launch, fault=FAULT), Variant("fixed", fixed, launch)]


def like(
    operation: Operation,
    name: str,
    variants: Sequence[Variant | Dispatch],
    shows: Values,
    hides: Values,
    **changed: Any,
) -> Operation:
    """A built-in operation with other variants, in its present format alone."""
    return replace(
        operation,
        name=name,
        variants=variants,
        presets=presets(shows, hides),
        auto=lambda: "fixed",
        _formats=(),
        **changed,
    )


def presets(shows: Values, hides: Values) -> dict[str, Values]:
    return {"sizes that show it": shows, "sizes that hide it": {**shows, **hides}}
