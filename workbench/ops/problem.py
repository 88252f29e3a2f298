"""An operation at one shape, with its inputs. Any number of variants can be run on it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from workbench.compiler.text import code_digest, declared_kernels
from workbench.model.card import EMULATED, Card
from workbench.model.comparison import Expected
from workbench.model.job import Array, Device, Job, Pointer
from workbench.model.run import Run
from workbench.ops.accuracy import expectations, filled
from workbench.ops.choosing import most_like, out_of_range, resolve
from workbench.ops.jobs import build_job, program_of, refusal
from workbench.ops.operation import Operation, Values, Variant
from workbench.ops.sizes import describe, flops_of, shape_of, with_derived
from workbench.runner.execution import Options, execute
from workbench.runner.pool import find_gpu
from workbench.runner.workspace import Workspace

_MOST_EMULATED_FLOPS = 3e9
_MOST_EMULATED_THREADS = 8e6
_MOST_EMULATED_OUTPUTS = 8e6


def card_of(device: Device) -> Card:
    return card if device == "gpu" and isinstance(card := find_gpu(), Card) else EMULATED


@dataclass(frozen=True)
class Subject:
    """What a Run was a run of."""

    operation: Operation
    variant: Variant
    values: Values
    edited: bool


def subject_of(run: Run) -> Subject | None:
    return run._subject if isinstance(run._subject, Subject) else None


class Problem:
    def __init__(
        self, operation: Operation, values: Values, seed: int = 0, arrays: Mapping[str, ArrayLike] | None = None
    ) -> None:
        if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
            raise ValueError(f"seed must be a whole number, zero or more, not {seed!r}.")
        self.operation, self.values, self._seed = operation, values, seed
        """A parameter may be changed between runs: it changes the kernel, not the inputs or the reference."""
        self.known = with_derived(operation, values)
        self._given = {name: self._checked(name, array) for name, array in (arrays or {}).items()}
        self._contents: dict[str, Array] | None = None
        self._expected: Mapping[str, Expected] | None = None
        self._kept: dict[str, Array] = {}

    @property
    def contents(self) -> dict[str, Array]:
        """The inputs, and the outputs that do not start unwritten."""
        if self._contents is None:
            started = {name: each for name, each in self.operation._outputs.items() if each.fill}
            operands = self.operation._inputs | started | self.operation._inputs
            generators = np.random.default_rng(self._seed).spawn(len(operands))
            self._contents = {
                name: self._given[name] if name in self._given else filled(name, operand, self.known, rng)
                for (name, operand), rng in zip(operands.items(), generators, strict=True)
            }
        return self._contents

    @property
    def inputs(self) -> dict[str, Array]:
        return {name: self.contents[name] for name in self.operation.inputs}

    @property
    def expected(self) -> Mapping[str, Expected]:
        if self._expected is None:
            self._expected = expectations(self.operation, self.known, self.inputs, are_random=not self._given)
        return self._expected

    def choose(self, variant_name: str, device: Device) -> tuple[Variant, str | None]:
        return resolve(self.operation, variant_name, self.values, card_of(device), self._given)

    def run(
        self,
        workspace: Workspace,
        variant_name: str,
        source: str | None,
        options: Options,
        folders: Sequence[Path] = (),
        keep: bool = False,
    ) -> Run:
        """`folders` hold headers that `source` includes. `keep` leaves the inputs on the device for later runs."""
        operation, values, card = self.operation, self.values, card_of(workspace.device)
        variant, choice = self.choose(variant_name, workspace.device)
        if variant_name == "auto" and source is not None:
            variant = most_like(operation, source)
            choice = f"No variant was named, and the source is most like {variant.name}."
        program = program_of(operation, variant, values, source, folders)
        subject = Subject(operation, variant, values, is_edited(variant, source))
        reason = refusal(operation, variant, values, card)
        if not reason and workspace.device == "cpu" and options.timeout is None:
            reason = self._too_slow(build_job(operation, variant, values, program))
        if reason:
            return Run(workspace.device, reason=reason, _subject=subject)
        workspace.watch.announce("Making inputs")
        if keep and not self._kept:
            self._kept = {name: workspace.keep(array) for name, array in self.contents.items() if array.ndim}
        job = build_job(operation, variant, values, program, self.contents | self._kept)
        run, _ = execute(workspace, job, options, lambda _: self.expected)
        run.inputs, run._subject = self.inputs, subject
        run.outputs = {name: comparison.actual for name, comparison in run._comparisons.items()}
        if subject.edited and any(f.severity == "error" and f.kind != "compile" for f in run.findings):
            shapes = {f"grid {each.grid}, block {each.block}": None for each in job.launches}
            run.notes.append(f"Your source was launched as {variant.name} is: {'; then '.join(shapes)}.")
        if not run.ok and isinstance(variant.source, str) and (swapped := _passed_as(job, variant._text)):
            run.notes.append(f"The kernel's parameters were given {swapped}.")
        if not run.ok and (cause := out_of_range(variant, self._given)):
            run.notes.append(cause)
        if choice:
            run.notes.insert(0, choice)
        return run

    def _too_slow(self, outline: Job) -> str | None:
        threads = sum(each.blocks * each.threads_per_block for each in outline.launches)
        outputs = sum(math.prod(outline.buffer(name).shape) for name in self.operation.outputs)
        for amount, limit, scale, unit in (
            (flops_of(self.operation, self.values), _MOST_EMULATED_FLOPS, 1e9, "GFLOP"),
            (outputs, _MOST_EMULATED_OUTPUTS, 1e6, "million outputs"),
            (threads, _MOST_EMULATED_THREADS, 1e6, "million threads"),
        ):
            if amount > limit:
                return (
                    f"This is {amount / scale:,.1f} {unit}, and the emulator's limit is {limit / scale:g}. "
                    "Choose smaller sizes or use a GPU. To wait for it anyway, give a timeout= in seconds."
                )
        return None

    def _checked(self, name: str, array: ArrayLike) -> Array:
        inputs, given = self.operation._inputs, np.asarray(array)
        if name not in inputs:
            raise ValueError(f"{self.operation.name} has no input {name!r}. Its inputs are {', '.join(inputs)}.")
        if given.dtype.kind not in "biuf":
            raise ValueError(f"{name} must hold real numbers, not {given.dtype}.")
        shape, dtype = shape_of(inputs[name], self.known), np.dtype(inputs[name].dtype)
        if given.shape != shape:
            sizes = describe(self.operation, self.values, ())
            raise ValueError(f"{name} has shape {given.shape}, but {sizes} needs {shape}.")
        with np.errstate(all="ignore"):
            converted = np.array(given, dtype, order="C")
        if dtype.kind != "f" and (converted != given).any():
            raise ValueError(f"{name} must hold whole numbers that fit in {dtype}.")
        return converted


def _passed_as(job: Job, source: str) -> str:
    """Arrays that went to parameters of other names, where a swap is easy to make and hard to see."""
    declared = list(declared_kernels(source).values())
    pairs = zip(declared[0], job.launches[0].args, strict=False) if len(declared) == len(job.launches) == 1 else ()
    return ", ".join(f"{name} = {v.buffer}" for name, v in pairs if isinstance(v, Pointer) and name != v.buffer)


def is_edited(variant: Variant, source: str | None) -> bool:
    return source is not None and code_digest(source) != code_digest(variant._text)
