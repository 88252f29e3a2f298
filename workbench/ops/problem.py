"""An operation at one shape, with its inputs. Any number of variants can be run on it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from workbench.compiler.source.text import declared_kernels
from workbench.core.card import HOPPER
from workbench.core.comparison import Expected
from workbench.core.finding import Finding, with_fixed_launch
from workbench.core.formats import BFLOAT16, kind_of
from workbench.core.job import Array, Device, Job, Pointer
from workbench.core.operation import Operation, Values, inputs_of, outputs_of, traits_of
from workbench.core.request import RunRequest
from workbench.core.result import Refusal, Run, evidence, refused, with_evidence
from workbench.ops.accuracy import expectations, filled
from workbench.ops.choosing import most_like, out_of_range, resolve
from workbench.ops.editing.launch_text import LAUNCH
from workbench.ops.fitting import refusal_on
from workbench.ops.jobs import build_job
from workbench.ops.number_formats import stated_format
from workbench.ops.own.kernel import OwnKernel
from workbench.ops.sizes import describe, shape_of, with_derived
from workbench.ops.sources import is_edited
from workbench.runner.capacity import too_long
from workbench.runner.execution import Options, Reference, execute
from workbench.runner.pool import card_of
from workbench.runner.workspace import Workspace

_FOR_ANY_FORMAT = " Declare the arrays floatX*, from common/float_x.cuh, or choose float32."


def checked_seed(seed: object) -> int:
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
        raise ValueError(f"seed must be a whole number, zero or more, not {seed!r}.")
    return int(seed)


class Problem:
    def __init__(
        self, operation: Operation, values: Values, seed: int = 0, arrays: Mapping[str, ArrayLike] | None = None
    ) -> None:
        self.operation, self.values, self.seed = operation, values, checked_seed(seed)
        """A request may have other parameters: they change the kernel, not the inputs or the reference."""
        self.known = with_derived(operation, values)
        self.given = {name: self._checked(name, array) for name, array in (arrays or {}).items()}
        started = {name: each for name, each in outputs_of(operation).items() if each.fill}
        self._operands = inputs_of(operation) | started | inputs_of(operation)
        self._contents: dict[str, Array] | None = None
        self._expected: Mapping[str, Expected] | None = None
        self._kept: dict[str, Array] = {}

    @property
    def contents(self) -> dict[str, Array]:
        """The inputs, and the outputs that do not start unwritten."""
        if self._contents is None:
            self._contents = {name: self._made(name) for name in self._operands}
        return self._contents

    @property
    def scalars(self) -> dict[str, Array]:
        """The inputs that are passed by value. It makes no others."""
        return {
            name: self._made(name) for name, each in inputs_of(self.operation).items() if not shape_of(each, self.known)
        }

    def content(self, name: str) -> Array | None:
        """One of `contents`, without making the others. None for a buffer that starts unwritten."""
        if self._contents is not None or name not in self._operands:
            return (self._contents or {}).get(name)
        return self._made(name)

    def _made(self, name: str) -> Array:
        at = list(self._operands).index(name)
        rng = np.random.default_rng(self.seed).spawn(len(self._operands))[at]
        return self.given[name] if name in self.given else filled(name, self._operands[name], self.known, rng)

    @property
    def inputs(self) -> dict[str, Array]:
        return {name: self.contents[name] for name in self.operation.inputs}

    @property
    def expected(self) -> Mapping[str, Expected]:
        if self._expected is None:
            self._expected = expectations(self.operation, self.known, self.inputs, are_random=not self.given)
        return self._expected

    def keep_in(self, workspace: Workspace) -> None:
        """Put the inputs in a workspace's files, where later runs take them from while it is open."""
        self._kept = self._kept or {name: workspace.keep(each) for name, each in self.contents.items() if each.ndim}

    def request(self, variant: str, device: Device, source: str | None = None) -> RunRequest:
        """Ask for a variant at this shape. A source with no variant named is launched as the one that it resembles."""
        if variant == "auto" and source is not None and not too_long(source):
            like = most_like(self.operation, source)
            why = f"No variant was named, and the source is most like {like.name}."
            return RunRequest(self.operation, like, self.values, source, why=why)
        return replace(resolve(self.operation, variant, self.values, card_of(device), self.given), source=source)

    def run(self, workspace: Workspace, request: RunRequest, options: Options, keep: bool = False) -> Run:
        """Run a request on these inputs, and check it. `keep` leaves the inputs on the device for later runs."""
        request, variant = replace(request, seed=self.seed, card=card_of(workspace.device)), request.variant
        if reason := too_long(request.source or ""):
            return refused(workspace.device, Refusal(reason))
        if obstacle := refusal_on(workspace.device, request, is_patient=options.timeout is not None):
            return refused(workspace.device, obstacle, request)
        workspace.monitor.announce("Making inputs")
        if keep:
            self.keep_in(workspace)
        job = build_job(request, self.contents | self._kept)
        is_emulated = tuple(variant.capability or ()) <= HOPPER
        options = options if is_emulated else replace(options, inspect=False, explain=False)
        reference, unchecked = self._reference_for(workspace, request, job, options)
        run, outcome = execute(workspace, request, job, options, reference)
        notes = [*filter(None, [request.note]), *run.notes, *unchecked * run.ok]
        if not is_emulated:
            run = with_evidence(run, can_be_emulated=False)
            notes.append(f"The emulator lacks {variant.name}'s instructions, so its threads are not inspected.")
        if run.ok and (spoiled := self._spoiled_inputs(outcome.changed)):
            message = f"The kernel changed {spoiled[0]}, which is only an input. Write to the outputs alone."
            run = replace(run, findings=[Finding("mismatch", message, buffer=spoiled[0]), *run.findings], timing=None)
        if stated_format(self.operation):
            run = replace(run, findings=with_fixed_launch(run.findings, _FOR_ANY_FORMAT))
        notes += () if run.ok else self._likely_causes(request, job, run)
        narrow = {name for name, each in outputs_of(self.operation).items() if np.dtype(each.dtype) == BFLOAT16}
        outputs = {
            name: each.actual.astype(BFLOAT16) if name in narrow else each.actual
            for name, each in evidence(run).comparisons.items()
        }
        return replace(run, inputs=self.inputs, outputs=outputs, notes=notes)

    def _reference_for(
        self, workspace: Workspace, request: RunRequest, job: Job, options: Options
    ) -> tuple[Reference, list[str]]:
        if isinstance(self.operation, OwnKernel):
            return self.operation.checker.reference_for(self, workspace, request, job, options)
        return lambda _: self.expected, []

    def _likely_causes(self, request: RunRequest, job: Job, failed: Run) -> Iterator[str]:
        variant = request.variant
        has_run = any(f.severity == "error" and f.kind != "compile" for f in failed.findings)
        if isinstance(self.operation, OwnKernel):
            is_short = any(each.unwritten.any() for each in evidence(failed).comparisons.values())
            may_be_ours = is_short or any(each.kind == "out-of-bounds" for each in failed.findings)
            if may_be_ours and any(self.values[name] != usual for name, usual in self.operation.sizes.items()):
                yield "The arrays and the grid follow the sizes by inferred formulas. If one is wrong, correct it."
            return
        if is_edited(request) and has_run and LAUNCH not in traits_of(variant).texts:
            shapes = {f"grid {each.grid}, block {each.block}": None for each in job.launches}
            yield f"Your source was launched as {variant.name} is: {'; then '.join(shapes)}."
        if isinstance(variant.source, str) and not request.is_answer and (swapped := _passed_as(job, variant.source)):
            yield f"The kernel's parameters were given {swapped}."
        if cause := out_of_range(variant, self.given):
            yield cause

    def _spoiled_inputs(self, changed: Mapping[str, Array]) -> list[str]:
        if isinstance(self.operation, OwnKernel):
            return []  # nobody said that an array is only an input
        inputs = (each for each in self.operation.inputs if each in changed and each not in self.operation.outputs)
        return [name for name in inputs if changed[name].tobytes() != self.contents[name].tobytes()]

    def _checked(self, name: str, array: ArrayLike) -> Array:
        inputs, given = inputs_of(self.operation), np.asarray(array)
        if name not in inputs:
            raise ValueError(f"{self.operation.name} has no input {name!r}. Its inputs are {', '.join(inputs)}.")
        if kind_of(given.dtype) not in "biuf":
            raise ValueError(f"{name} must hold real numbers, not {given.dtype}.")
        shape, dtype = shape_of(inputs[name], self.known), np.dtype(inputs[name].dtype)
        if given.shape != shape:
            sizes = describe(self.operation, self.values, ())
            raise ValueError(f"{name} has shape {given.shape}, but {sizes} needs {shape}.")
        with np.errstate(all="ignore"):
            converted = np.array(given, dtype, order="C")
        if kind_of(dtype) != "f" and (converted != given).any():
            raise ValueError(f"{name} must hold whole numbers that fit in {dtype}.")
        if (
            kind_of(dtype) == "f"
            and dtype.itemsize == 2
            and (lost := given[np.isinf(converted) & np.isfinite(given)]).size
        ):
            raise ValueError(f"{name} holds {lost[0]:g}, which is too large for {dtype}. Scale it, or choose float32.")
        return converted


def _passed_as(job: Job, source: str) -> str:
    """Arrays that went to parameters of other names, where a swap is easy to make and hard to see."""
    declared = list(declared_kernels(source).values())
    pairs = zip(declared[0], job.launches[0].args, strict=False) if len(declared) == len(job.launches) == 1 else ()
    return ", ".join(f"{name} = {v.buffer}" for name, v in pairs if isinstance(v, Pointer) and name != v.buffer)
