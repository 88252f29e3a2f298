"""`wb.Sequential`: layers, and their weights."""

import contextlib
import math
from collections.abc import Generator, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.job import Array
from workbench.networks.batches import Batches, samples
from workbench.networks.checking import StageChecker
from workbench.networks.layers import Layer, Linear
from workbench.networks.plans import contexts_of, forward_stages, named, shapes_through, step_stages
from workbench.networks.report import NetworkRun
from workbench.networks.stages import INPUT, INPUT_VARIANCE
from workbench.networks.training import Training
from workbench.ops.jobs import MOST_ELEMENTS
from workbench.ops.problem import checked_seed
from workbench.runner.execution import Options
from workbench.runner.pool import choose_device
from workbench.system.progress import ProgressMonitor
from workbench.system.status_line import StatusLine

Reports = Generator[NetworkRun, None, None]
"""The same report, each time that it has changed."""

_USUAL_BATCH = 32


class Sequential:
    def __init__(
        self, *layers: Layer, tune: bool = False, seed: int = 0, device: str = "auto", timeout: float | None = None
    ) -> None:
        """With `tune`, the tuner chooses every kernel that a layer does not."""
        if not layers:
            raise ValueError("A network needs layers, as in wb.Sequential(wb.Linear(785, 6000), wb.ReLU()).")
        for number, layer in enumerate(layers):
            if not isinstance(layer, Layer):
                raise ValueError(f"Layer {number} must be a layer, such as wb.ReLU() with its brackets, not {layer!r}.")
        shapes_through(layers, None)
        self.layers, self._tunes, self._seed = layers, bool(tune), checked_seed(seed)
        self._device, self._timeout, self._steps_taken = choose_device(device), Options(timeout=timeout).timeout, 0
        self.weights = list(map(_initial, layers, np.random.default_rng(seed).spawn(len(layers))))
        """A dict for each layer, as of the last checkpoint."""

    def forward(self, x: ArrayLike, variance: ArrayLike | None = None) -> NetworkRun:
        """Runs the layers on a batch, and checks each against NumPy. With `variance`, x holds the means."""
        with StatusLine() as line:
            return _last(self._forward(x, variance, ProgressMonitor(lambda progress: line.show(progress.stage))))

    def train(
        self,
        x: ArrayLike,
        targets: ArrayLike,
        *,
        steps: int = 100,
        rate: float = 0.1,
        batch: int | None = None,
        loss: str = "cross_entropy",
        shuffle: bool = True,
        checkpoint: int = 25,
    ) -> NetworkRun:
        """Stochastic gradient descent on the device. The weights come back every `checkpoint` steps, and at the end."""
        with StatusLine() as line:
            monitor = ProgressMonitor(lambda progress: line.show(progress.stage))
            return _last(self._train(x, targets, steps, rate, batch, loss, shuffle, checkpoint, monitor))

    def _forward(self, x: ArrayLike, variance: ArrayLike | None, monitor: ProgressMonitor) -> Reports:
        arrays = {INPUT: (means := samples("x", x))}
        contexts = contexts_of(self.layers, len(means), means.shape[1:])
        stages = forward_stages(self.layers, contexts, with_variances=variance is not None)
        if variance is not None:
            arrays[INPUT_VARIANCE] = _variances(variance, means.shape)
            self._give_weights_variances()
        arrays |= self._named_weights(with_variances=variance is not None)
        yield (report := NetworkRun(self.layers, self._device))
        report.notes += [
            f"{named(self.layers, number)} carries variances with its moments= kernel, not with {variant}."
            for number, layer in enumerate(self.layers)
            if variance is not None and (variant := layer._asked["forward"].get("variant")) not in (None, "auto")
        ]
        for each in self._checker(monitor).through(stages, arrays):
            report._add(each)
            yield report
        if not report._fault:
            shape = len(means), *contexts[-1].gives
            report.output, report.complete = arrays[contexts[-1].own("y")].reshape(shape), True
            report.variance = None if variance is None else arrays[contexts[-1].own("v_y")].reshape(shape)
            yield report

    def _train(
        self,
        x: ArrayLike,
        targets: ArrayLike,
        steps: int,
        rate: float,
        batch: int | None,
        loss: str,
        shuffle: bool,
        checkpoint: int,
        monitor: ProgressMonitor,
    ) -> Reports:
        if isinstance(rate, bool) or not isinstance(rate, int | float | np.number) or not 0 < rate < 1e30:
            raise ValueError(f"rate must be a positive number, not {rate!r}.")
        inputs, steps, checkpoint = samples("x", x), _counted("steps", steps), _counted("checkpoint", checkpoint)
        size = min(len(inputs), _USUAL_BATCH) if batch is None else _counted("batch", batch)
        if size * inputs[0].size > MOST_ELEMENTS:
            raise ValueError(f"A batch of {size:,} has more values than an int can safely index, {MOST_ELEMENTS:,.0f}.")
        contexts = contexts_of(self.layers, size, inputs.shape[1:])
        stages, weights = step_stages(self.layers, contexts, loss), self._named_weights(with_variances=False)
        batches = Batches(
            inputs, targets, contexts[-1].gives, size, (self._seed, self._steps_taken) if shuffle else None
        )
        if loss == "cross_entropy" and (np.asarray(targets) < 0).any():
            raise ValueError("cross_entropy takes classes or probabilities as targets, and one of these is negative.")
        yield (report := NetworkRun(self.layers, self._device, _steps=steps))
        checker = self._checker(monitor)
        try:
            for _ in Training(
                stages, weights, batches, steps, float(rate), checkpoint, self._keep, checker, report
            ).run():
                yield report
        finally:
            self._steps_taken += report.steps_kept
            if not report.complete:
                kept = f"after step {report.steps_kept:,}" if report.steps_kept else "before this training"
                report.notes.append(f"The network has its weights from {kept}.")

    def _checker(self, monitor: ProgressMonitor) -> StageChecker:
        return StageChecker(self._device, self._tunes, self._timeout, monitor)

    def _named_weights(self, with_variances: bool) -> dict[str, Array]:
        """The weights by their buffers' names, checked, since the user may have replaced some."""
        if len(self.weights) != len(self.layers) or not all(isinstance(each, Mapping) for each in self.weights):
            raise ValueError(f"weights must be a list with a dict for each of the {len(self.layers)} layers.")
        found = {}
        for number, (layer, weights) in enumerate(zip(self.layers, self.weights, strict=True)):
            for stem, shape in layer._weight_shapes().items():
                for name in (stem, f"v_{stem}")[: 1 + with_variances]:
                    if (given := np.shape(weights.get(name, ()))) != shape:
                        raise ValueError(f"{named(self.layers, number)} needs {name} of shape {shape}, not {given}.")
                    found[f"{number}.{name}"] = np.array(weights[name], np.float32, order="C")
                    if not np.isfinite(found[f"{number}.{name}"]).all():
                        raise ValueError(f"{named(self.layers, number)} has a NaN or an infinity in {name}.")
        return found

    def _keep(self, named_weights: dict[str, Array]) -> None:
        # In one assignment, so that an interrupt never leaves some layers a checkpoint behind the others.
        self.weights = [
            {name: named_weights.get(f"{number}.{name}", old) for name, old in each.items()}
            for number, each in enumerate(self.weights)
        ]

    def _give_weights_variances(self) -> None:
        for layer, weights in zip(self.layers, self.weights, strict=True):
            for name, shape in layer._weight_shapes().items() if isinstance(layer, Linear) else ():
                weights.setdefault(f"v_{name}", np.full(shape, 1 / layer._sizes["inputs"], np.float32))

    def __repr__(self) -> str:
        return f"Sequential({', '.join(map(repr, self.layers))})"


forward_reports, training_reports = Sequential._forward, Sequential._train
"""For a panel, which shows the report as it grows."""


def settings_of(network: Sequential) -> dict[str, Any]:
    """The keywords that the network was made with."""
    return {"tune": network._tunes, "seed": network._seed, "device": network._device, "timeout": network._timeout}


@contextlib.contextmanager
def with_timeout(network: Sequential, seconds: float | None) -> Iterator[None]:
    """Give the network's kernels this time limit for a while. None leaves it its own."""
    own, network._timeout = network._timeout, Options(timeout=seconds).timeout or network._timeout
    try:
        yield
    finally:
        network._timeout = own


def _initial(layer: Layer, rng: np.random.Generator) -> dict[str, Array]:
    """A layer's first weights: uniform, within 1 / sqrt(the terms of one output)."""
    if not (shapes := layer._weight_shapes()):
        return {}
    if (count := math.prod(shapes["w"])) > MOST_ELEMENTS:
        raise ValueError(f"{layer._title} has {count:,} weights; an int can safely index {MOST_ELEMENTS:,.0f}.")
    spread = np.float32(1 / math.sqrt(math.prod(shapes["w"][1:])))
    return {name: spread * (2 * rng.random(shape, np.float32) - 1) for name, shape in shapes.items()}


def _variances(given: ArrayLike, shape: tuple[int, ...]) -> Array:
    if np.shape(given) not in (shape, ()):
        raise ValueError(f"variance must be one number, or have x's shape, {shape}, not {np.shape(given)}.")
    if ((variances := samples("variance", np.broadcast_to(given, shape))) < 0).any():
        raise ValueError("A variance cannot be negative.")
    return variances


def _counted(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 1:
        raise ValueError(f"{name} must be a whole number, 1 or more, not {value!r}.")
    return int(value)


def _last(reports: Reports) -> NetworkRun:
    """The final report, or the latest if there is an interrupt."""
    report = next(reports)
    try:
        with contextlib.closing(reports):
            for _ in reports:
                pass
    except KeyboardInterrupt:
        report.notes.insert(0, "Stopped.")
    return report
