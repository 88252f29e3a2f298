"""An operation at one shape, with its inputs. Any number of variants can be run on it."""

import functools
import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from workbench.compiler.text import code_digest
from workbench.model.comparison import Expected
from workbench.model.job import Array, Buffer, Device, Job
from workbench.model.run import Run
from workbench.ops.accuracy import random_input
from workbench.ops.operation import Operation, Values
from workbench.runner.execution import Options, execute
from workbench.runner.workspace import Workspace

_FLOAT = np.dtype(np.float32)
_MOST_EMULATED_FLOPS = 3e9
_MOST_BYTES = 8e9


class Problem:
    def __init__(
        self, operation: Operation, values: Values, seed: int = 0, arrays: Mapping[str, ArrayLike] | None = None
    ) -> None:
        if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
            raise ValueError(f"seed must be a whole number, zero or more, not {seed!r}.")
        self.operation, self.values, self._seed = operation, values, seed
        self._given = {name: self._checked(name, array) for name, array in (arrays or {}).items()}
        self._kept: dict[str, Array] = {}

    @functools.cached_property
    def inputs(self) -> dict[str, Array]:
        shapes = self.operation.inputs(self.values)
        generators = np.random.default_rng(self._seed).spawn(len(shapes))
        return {
            name: self._given[name] if name in self._given else random_input(generator, shape)
            for (name, shape), generator in zip(shapes.items(), generators, strict=True)
        }

    @functools.cached_property
    def expected(self) -> Mapping[str, Expected]:
        with np.errstate(all="ignore"):
            expected = self.operation.reference(self.inputs)
        if not self._given:
            return expected
        return {
            name: each if each.worst_case is None else Expected(each.values, np.fmax(each.tolerance, each.worst_case))
            for name, each in expected.items()
        }

    def keep_in(self, workspace: Workspace) -> None:
        """Sends the inputs to the device once, for all the runs that follow in this workspace."""
        self._kept = {name: workspace.keep(array) for name, array in self.inputs.items()}

    def refusal(self, device: Device, options: Options) -> str | None:
        shapes = {**self.operation.inputs(self.values), **self.operation.outputs(self.values)}
        nbytes = _FLOAT.itemsize * sum(map(math.prod, shapes.values()))
        if nbytes > _MOST_BYTES:
            return f"The arrays would take {nbytes / 1e9:,.1f} GB; the limit is {_MOST_BYTES / 1e9:g} GB."
        flops = self.operation.flops(self.values)
        if device == "cpu" and options.timeout is None and flops > _MOST_EMULATED_FLOPS:
            return (
                f"This is {flops / 1e9:,.1f} GFLOP, and the emulator's limit is {_MOST_EMULATED_FLOPS / 1e9:g}. "
                "Choose smaller sizes or use a GPU. To wait for it anyway, give a timeout= in seconds."
            )
        return None

    def run(
        self,
        workspace: Workspace,
        variant_name: str,
        source: str | None,
        options: Options,
        folders: tuple[Path, ...] = (),
    ) -> Run:
        """`folders` hold headers that `source` includes."""
        variant, choice = self.operation.resolve(variant_name, self.values)
        if variant_name == "auto" and source is not None:
            variant = self.operation.most_like(source)
            choice = f"No variant was named, and the source is most like {variant.name}."
        if reason := self.refusal(workspace.device, options):
            return Run(workspace.device, reason=reason)
        workspace.watch.announce("Making inputs")
        outputs = self.operation.outputs(self.values)
        buffers = {name: Buffer.holding(name, array) for name, array in (self._kept or self.inputs).items()}
        buffers |= {name: Buffer(name, shape, _FLOAT) for name, shape in outputs.items()}
        program = self.operation.program(variant.source if source is None else source, self.values)
        job = variant.job(replace(program, include_folders=folders), self.values, buffers)
        run, _ = execute(workspace, job, options, lambda _: self.expected)
        run.inputs = self.inputs
        run.outputs = {name: comparison.actual for name, comparison in run._comparisons.items()}
        if source is not None and any(each.severity == "error" and each.kind != "compile" for each in run.findings):
            run.notes += [_geometry(variant.name, job)] if code_digest(source) != code_digest(variant.source) else []
        if choice:
            run.notes.insert(0, choice)
        return run

    def _checked(self, name: str, array: ArrayLike) -> Array:
        shapes = self.operation.inputs(self.values)
        if name not in shapes:
            raise ValueError(f"{self.operation.name} has no input {name!r}. Its inputs are {', '.join(shapes)}.")
        if np.asarray(array).dtype.kind not in "biuf":
            raise ValueError(f"{name} must hold real numbers, not {np.asarray(array).dtype}.")
        converted = np.array(array, _FLOAT, order="C")
        if converted.shape != shapes[name]:
            raise ValueError(
                f"{name} has shape {converted.shape}, but {self.operation.describe(self.values)} needs {shapes[name]}."
            )
        return converted


def _geometry(variant: str, job: Job) -> str:
    shapes = {f"grid {each.grid}, block {each.block}": None for each in job.launches}
    return f"Your source was launched as {variant} is: {'; then '.join(shapes)}."
