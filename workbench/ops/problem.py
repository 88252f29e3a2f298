"""An operation at one shape, with its inputs. Any number of variants can be run on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from workbench.compiler.text import code_digest, declared_kernels
from workbench.model.card import EMULATED
from workbench.model.comparison import Expected
from workbench.model.finding import Finding
from workbench.model.job import Array, Device, Job, Pointer
from workbench.model.run import Run
from workbench.ops.accuracy import expectations, filled
from workbench.ops.choosing import most_like, out_of_range, resolve
from workbench.ops.fitting import refusal_on
from workbench.ops.jobs import build_job, program_of
from workbench.ops.operation import Operation, Values, Variant
from workbench.ops.sizes import describe, shape_of, with_derived
from workbench.runner.capacity import too_long
from workbench.runner.execution import Options, execute
from workbench.runner.pool import card_of
from workbench.runner.workspace import Workspace


@dataclass(frozen=True)
class Subject:
    """What a Run was a run of."""

    operation: Operation
    variant: Variant
    values: Values
    edited: bool


def subject_of(run: Run) -> Subject | None:
    return run._subject if isinstance(run._subject, Subject) else None


def checked_seed(seed: object) -> int:
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
        raise ValueError(f"seed must be a whole number, zero or more, not {seed!r}.")
    return int(seed)


class Problem:
    def __init__(
        self, operation: Operation, values: Values, seed: int = 0, arrays: Mapping[str, ArrayLike] | None = None
    ) -> None:
        self.operation, self.values, self._seed = operation, values, checked_seed(seed)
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

    def keep_in(self, workspace: Workspace) -> None:
        """Later runs take the inputs from the workspace's files, for as long as it is open."""
        self._kept = self._kept or {name: workspace.keep(each) for name, each in self.contents.items() if each.ndim}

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
        operation, values = self.operation, self.values
        if reason := too_long(source or ""):
            return Run(workspace.device, reason=reason)
        variant, choice = self.choose(variant_name, workspace.device)
        if variant_name == "auto" and source is not None:
            variant = most_like(operation, source)
            choice = f"No variant was named, and the source is most like {variant.name}."
        program = program_of(operation, variant, values, source, folders)
        subject = Subject(operation, variant, values, is_edited(variant, source))
        if reason := refusal_on(workspace.device, operation, variant, values, is_patient=options.timeout is not None):
            return Run(workspace.device, reason=reason, _subject=subject)
        workspace.watch.announce("Making inputs")
        if keep:
            self.keep_in(workspace)
        job = build_job(operation, variant, values, program, self.contents | self._kept)
        is_emulated = tuple(variant.capability or ()) <= EMULATED.capability
        options = options if is_emulated else replace(options, inspect=False, explain=False)
        run, outcome = execute(workspace, job, options, lambda _: self.expected)
        if not is_emulated:
            run._inspect = None
            run.notes.append(f"The emulator lacks {variant.name}'s instructions, so its threads are not inspected.")
        run.inputs, run._subject = self.inputs, subject
        if run.ok and (spoiled := self._spoiled_inputs(outcome.changed)):
            message = f"The kernel changed {spoiled[0]}, which is only an input. Write to the outputs alone."
            run.findings, run.timing = [Finding("mismatch", message, buffer=spoiled[0]), *run.findings], None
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

    def _spoiled_inputs(self, changed: Mapping[str, Array]) -> list[str]:
        inputs = (each for each in self.operation.inputs if each in changed and each not in self.operation.outputs)
        return [name for name in inputs if changed[name].tobytes() != self.contents[name].tobytes()]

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
