"""`wb.network_panel`: build a network, see each layer choose its kernel, and train it."""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ipywidgets as widgets
from numpy.typing import ArrayLike

from workbench.networks.batches import samples
from workbench.networks.datasets import NAMES
from workbench.networks.examples import EXAMPLES, Example, accuracy, find_example, held_out, sample_shape, samples_for
from workbench.networks.plans import LOSSES, check_loss, shapes_through
from workbench.networks.report import NetworkRun, checked_stages
from workbench.networks.sequential import (
    Reports,
    Sequential,
    forward_reports,
    settings_of,
    training_reports,
    with_timeout,
)
from workbench.networks.stages import Shape
from workbench.ops.typed_sizes import parse_size
from workbench.system.progress import Progress, ProgressMonitor, Stopped
from workbench.ui.pages import markup
from workbench.ui.pages.heading import device_chip
from workbench.ui.pages.markup import tag
from workbench.ui.pages.network import network_table, network_verdict
from workbench.ui.pages.tuning import tuning_page
from workbench.ui.panels.base import LivePanel
from workbench.ui.panels.explorer import Explorer, context_of
from workbench.ui.widgets.background import Publish
from workbench.ui.widgets.canvas import Canvas
from workbench.ui.widgets.controls import button, labelled
from workbench.ui.widgets.network_editor import NetworkEditor

_SECONDS_BETWEEN_DRAWINGS = 0.5
_OWN = "your own"
_CHECKPOINT, _INPUT_VARIANCE = 25, 0.1


def network_panel(
    network: str | Sequential = "785",
    x: ArrayLike | None = None,
    targets: ArrayLike | None = None,
    *,
    steps: int | None = None,
    rate: float | None = None,
    batch: int | None = None,
    loss: str | None = None,
    device: str = "auto",
) -> "NetworkPanel":
    """Opens an example, "785", "xor" or "shapes", or a network of your own, which keeps its own device."""
    if isinstance(network, Sequential):
        example, name = Example(_OWN, network.layers, "random", batch=16, steps=100, rate=0.1), _OWN
    else:
        example, name = find_example(network), network
        network = Sequential(*example.layers, device=device)
    if x is None and targets is not None:
        raise ValueError("targets needs its samples, x.")
    if loss is not None:
        check_loss(loss)
    given: dict[str, Any] = {
        "steps": steps,
        "rate": rate,
        "batch": batch,
        "loss": loss,
        "data": None if x is None else _OWN,
    }
    example = replace(example, **{key: value for key, value in given.items() if value is not None})
    return NetworkPanel(network, name, example, x, targets, device)


class NetworkPanel(LivePanel):
    def __init__(
        self,
        network: Sequential,
        name: str,
        example: Example,
        x: ArrayLike | None,
        targets: ArrayLike | None,
        device: str,
    ) -> None:
        super().__init__("a network", "Stop, and keep what has been learned")
        self._x, self._targets = None if x is None else samples("x", x), targets
        self._report: NetworkRun | None = None
        self._stopping, self._own = threading.Event(), network if name == _OWN else None
        examples = [(each.label, key) for key, each in ({name: example} | EXAMPLES).items()]
        self._example = labelled(widgets.Dropdown, "network", "auto", options=examples, value=name)
        self._fields = {
            "data": labelled(widgets.Dropdown, "data", "auto", options=[*[_OWN] * (x is not None), "random", *NAMES]),
            **{
                each: labelled(widgets.Text, each, "64px", continuous_update=False)
                for each in ("batch", "steps", "rate")
            },
            "loss": labelled(widgets.Dropdown, "loss", "auto", options=LOSSES),
        }
        self._carries = labelled(widgets.Dropdown, "", "auto", options=["plain values", "means and variances"])
        self._timeout = labelled(widgets.Text, "timeout=", "64px", continuous_update=False, placeholder="usual")
        self._editor = NetworkEditor(network, self._sample, self._changed)
        self._left: dict[str, tuple[NetworkEditor, dict[str, str]]] = {}
        """The other networks' editors and fields, as they were typed."""
        self._problem, self._copy, self._layers = widgets.HTML(), widgets.HTML(), widgets.VBox([self._editor.widget])
        self._buttons = [
            button("Check", "Run one batch forward, and check each layer", self._start_check, button_style="primary"),
            button("Train", "Train from the present weights", self._start_training),
            button("New weights", "Start again from other random weights", self._renew),
        ]
        self._verdict, self._table, self._tuning = widgets.HTML(), Canvas(self._open_kernel), widgets.HTML()
        self._explorer = self._adopt(Explorer(None, None, with_source=True))
        self._explorer._show_page("")
        top = tag("div", "kw-heading", tag("b", "", "network"), device_chip(device, settings_of(network)["device"]))
        settings = widgets.Box([self._example, *self._fields.values(), self._timeout]).add_class("kw-row")
        check, train, renew = self._buttons
        bar = (
            widgets.Box([check, train, self._stop_button, self._progress, self._carries, renew])
            .add_class("kw-row")
            .add_class("kw-bar")
        )
        results = [self._verdict, self._table, self._explorer._widget, self._tuning]
        self._widget = widgets.VBox(
            [widgets.HTML(top), settings, self._layers, self._problem, self._copy, bar, *results]
        )
        self._widget.add_class("kw-panel")
        self._set(self._typed(example))
        self._keep_up_with(self._widget, self._verdict, self._table)
        self._example.observe(self._open_example, "value")
        for each in (*self._fields.values(), self._carries):
            each.observe(lambda _: self._changed(), "value")

    @property
    def network(self) -> Sequential:
        """The network as the panel now describes it, with its weights."""
        return self._editor.latest if self._is_working else self._editor.network()

    def check(self) -> "NetworkPanel":
        """Presses Check. It returns at once."""
        self._start_check()
        return self

    def train(self) -> "NetworkPanel":
        """Presses Train. It returns at once."""
        self._start_training()
        return self

    def wait(self) -> NetworkRun | None:
        self._finish()
        return self._report

    def _page(self) -> str:
        results = self._if_current(self._verdict.value, self._table.value, self._explorer._page())
        with contextlib.suppress(ValueError):
            return markup.result(tag("b", "", " → ".join(map(repr, self._editor.layers())))) + results
        return results

    def _typed(self, example: Example) -> dict[str, str]:
        return {name: str(getattr(example, name)) for name in self._fields}

    def _set(self, typed: dict[str, str]) -> None:
        for name, field in self._fields.items():
            field.value = typed[name]
        self._changed()

    def _open_example(self, change: Any) -> None:
        """Switch networks. The one that is left stays as it is, valid or not, for when it is chosen again."""
        self._left[change.old] = self._editor, {name: field.value for name, field in self._fields.items()}
        if change.new not in self._left:
            example, device = EXAMPLES[change.new], settings_of(self._editor.latest)["device"]
            editor = NetworkEditor(Sequential(*example.layers, device=device), self._sample, self._changed)
            self._left[change.new] = editor, self._typed(example)
        self._editor, typed = self._left[change.new]
        self._layers.children = [self._editor.widget]
        self._set(typed)

    def _sample(self) -> Shape:
        data = self._fields["data"].value
        return self._x.shape[1:] if self._x is not None and data == _OWN else sample_shape(data, self._editor.layers())

    def _changed(self) -> None:
        self._editor.show(self._carries.index == 1)
        self._widget.add_class("kw-stale")
        is_copy = self._example.value == _OWN and not self._editor.describes(self._own)
        said = " Train now changes a copy, and not the network that you passed. The panel's .network is that copy."
        self._copy.value = tag("div", "", tag("span", "kw-chip", "a copy"), said) if is_copy else ""
        try:
            shapes_through(self._editor.layers(), self._sample())
            self._problem.value = ""
        except ValueError as error:
            self._problem.value = tag("div", "", tag("span", "kw-chip kw-alert", "check the sizes"), f" {error}")

    def _data(self, network: Sequential) -> tuple[Any, Any, int]:
        data, batch = self._fields["data"].value, parse_size("batch", self._fields["batch"].value)
        if not 1 <= batch <= 65536:
            raise ValueError(f"batch must be from 1 to 65,536, not {batch:,}.")
        x, targets = (self._x, self._targets) if data == _OWN else samples_for(data, network.layers, batch, seed=0)
        return x, targets, batch

    def _start_check(self) -> None:
        def reports(network: Sequential, monitor: ProgressMonitor) -> Reports:
            x, _, batch = self._data(network)
            return forward_reports(network, x[:batch], _INPUT_VARIANCE if self._carries.index else None, monitor)

        self._start(reports)

    def _start_training(self) -> None:
        def reports(network: Sequential, monitor: ProgressMonitor) -> Reports:
            (x, targets, batch) = self._data(network)
            (data, _, steps, rate, loss) = (f.value for f in self._fields.values())
            if self._carries.index or targets is None:
                raise ValueError("Training needs targets, and plain values: variances only go forward.")
            settings = parse_size("steps", steps), _number("rate", rate), batch, loss, True, _CHECKPOINT
            for report in training_reports(network, x, targets, *settings, monitor):
                yield report
            if report.complete and data in NAMES:
                images, labels = held_out(data, seed=0)
                *_, test = forward_reports(network, images, None, monitor)
                if test.output is not None:
                    right = round(accuracy(test.output, labels) * len(labels))
                    report.notes.append(
                        f"It gets {right} of {len(labels)} {'' if data == 'xor' else 'unseen '}samples right."
                    )

        self._start(reports)

    def _start(self, make: Callable[[Sequential, ProgressMonitor], Reports]) -> None:
        self._stop()
        self._background.wait()
        stopping = self._stopping = threading.Event()

        def work(monitor: ProgressMonitor, publish: Publish) -> None:
            report, drawn = None, 0.0
            publish(self._clear)
            network, typed = self._editor.network(), self._timeout.value.strip()
            with contextlib.suppress(Stopped), with_timeout(network, _number("timeout", typed) if typed else None):
                for report in make(network, ProgressMonitor(monitor.report, stopping)):
                    if time.monotonic() - drawn > _SECONDS_BETWEEN_DRAWINGS:
                        self._show(report, is_final=False)
                        drawn = time.monotonic()
            if report:
                report.notes[:0] = ["Stopped."] * (stopping.is_set() and not report.run and not report.complete)
                self._show(report, is_final=True)

        self._background.start(work)

    def _stop(self) -> None:
        self._stopping.set()
        self._explorer._stop()

    def _clear(self) -> None:
        self._report, self._verdict.value, self._table.value, self._tuning.value = None, "", "", ""
        self._explorer._show_page("")
        self._widget.remove_class("kw-stale")

    def _renew(self) -> None:
        try:
            self._editor.renew_weights()
            self._clear()
        except ValueError as error:
            self._show_error(error)

    def _show(self, report: NetworkRun, is_final: bool) -> None:
        self._report = report
        self._verdict.value, self._table.value = network_verdict(report), network_table(report, linked=True)
        faulty = [at for at, each in enumerate(checked_stages(report)) if each.run is report.run]
        if is_final and faulty:
            self._open_kernel({"link": faulty[0]})
        elif is_final and report.run:
            self._explorer._show(context_of(report.run))

    def _open_kernel(self, message: dict[str, Any]) -> None:
        if self._report and message.get("link") in range(len(checked_stages(self._report))):
            checked = checked_stages(self._report)[message["link"]]
            self._tuning.value = tuning_page(checked.tuning) if checked.tuning else ""
            if checked.request:
                self._explorer._show(context_of(checked.run))
            else:
                self._explorer._show_page("")

    def _show_progress(self, progress: Progress | None) -> None:
        for each in (*self._buttons, self._example):
            each.disabled = progress is not None
        super()._show_progress(progress)

    def _show_error(self, error: Exception) -> None:
        is_theirs = isinstance(error, ValueError)
        self._verdict.value = markup.notice("Check the network", str(error)) if is_theirs else markup.failure(error)


def _number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"{name} must be a number, such as 0.1, not {text!r}.") from None
