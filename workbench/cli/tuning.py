"""`workbench tune` and `workbench train`."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from workbench.cli.output import print_json
from workbench.cli.settings import names_in, settings_in, sizes_in, values_in
from workbench.experiments.tuning import search
from workbench.experiments.tuning.tuning import tuning_progress
from workbench.networks.datasets import NAMES
from workbench.networks.examples import accuracy, find_example, held_out, samples_for
from workbench.networks.report import network_title
from workbench.networks.sequential import Sequential
from workbench.ops.catalogue import find_operation


def tune(options: Namespace) -> bool:
    settings, operation = settings_in(options.sizes), find_operation(options.operation)
    names = names_in([*options.variant, settings.pop("variant", "")])
    several = {name: settings.pop(name) for name in operation.parameters if name in settings}
    paths: list[Path] = options.source
    are_distinct = len({each.name for each in paths}) == len(paths)
    common = {name: getattr(options, name) for name in ("budget", "seed", "device", "timeout")}
    keywords: dict[str, Any] = {**common, **sizes_in(settings), **values_in(several)}
    tuning = search.tune(
        operation,
        names or None,
        sources={each.name if are_distinct else str(each): each for each in paths},
        cache=not options.fresh,
        **keywords,
    )
    print(tuning.to_json() if options.json else tuning)
    if options.csv:
        tuning.to_csv(options.csv)
    if len(tuning.rows) < tuning_progress(tuning)[1]:
        raise KeyboardInterrupt
    return tuning.best is not None


def train(options: Namespace) -> bool:
    """Train an example. One with classes succeeds if it gets 95% of its held-out samples right."""
    example, given = find_example(options.network), sizes_in(settings_in(options.sizes))
    if unknown := given.keys() - {"steps", "batch"}:
        raise ValueError(f"train has no {min(unknown)!r}. It takes steps and batch.")
    settings = {"steps": example.steps, "batch": example.batch} | given
    network = Sequential(
        *example.layers, tune=options.tune, seed=options.seed, device=options.device, timeout=options.timeout
    )
    x, targets = samples_for(example.data, example.layers, max(1, settings["batch"]), options.seed)
    rate = example.rate if options.rate is None else options.rate
    report = network.train(x, targets, rate=rate, loss=example.loss, steps=settings["steps"], batch=settings["batch"])
    if report.ok and not report.complete:
        print(report, file=sys.stderr)
        raise KeyboardInterrupt
    right, shown = None, report
    if report.ok and example.data in NAMES:
        images, labels = held_out(example.data, options.seed)
        test = network.forward(images)
        right, shown = (None, test) if test.output is None else (accuracy(test.output, labels), report)
    if options.json:
        found = {"status": shown.status, "summary": network_title(shown), "device": shown.device, "kernels": shown.rows}
        print_json({"accuracy": right, "losses": report.losses, **found})
    else:
        print(shown, *[f"Accuracy: {right:.1%}"] if right is not None else [], sep="\n")
    return shown.ok and (right is None or right >= 0.95)
