"""The subcommands that run kernels. Each returns whether it succeeded."""

from argparse import Namespace
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from workbench.cli.output import print_json, run_fields
from workbench.cli.settings import names_in, settings_in, sizes_in, values_in
from workbench.compiler.source.reading import read_source
from workbench.core.operation import listed
from workbench.experiments import compare as experiments
from workbench.experiments.cluster_sweep import sweep_on
from workbench.experiments.results import Results, record_of
from workbench.ops.auto import by_estimate, profile_of
from workbench.ops.catalogue import find_operation, operation_for, operations
from workbench.ops.choosing import find_variant
from workbench.ops.number_formats import every_format, format_of, stated_format
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values, describe
from workbench.runner.execution import Options
from workbench.runner.pool import choose_device
from workbench.runner.workspace import Workspace


def run(options: Namespace) -> bool:
    settings, operation = settings_in(options.sizes), find_operation(options.operation)
    variant = find_variant(operation, settings.pop("variant", options.variant))
    operation, sizes = operation_for(operation, sizes_in(settings))
    problem = Problem(operation, checked_values(operation, sizes), options.seed)
    source, folders = (
        (read_source(options.source), (options.source.resolve().parent,)) if options.source else (None, ())
    )
    with Workspace(choose_device(options.device)) as workspace:
        request = replace(problem.request(variant.name, workspace.device, source), include_folders=folders)
        result = problem.run(
            workspace, by_estimate(request, profile_of(workspace.device)), Options(timeout=options.timeout)
        )
    if options.json:
        sizes = {**problem.values, **stated_format(operation)}
        print_json({"op": operation.name, "variant": variant.name, "sizes": sizes} | run_fields(result))
    else:
        print(f"{operation.name}, {listed(variant)}: {describe(operation, problem.values)}")
        print(f"{result.stdout}{result!r}")
    return result.ok


def compare(options: Namespace) -> bool:
    return _reported(options, experiments.compare(**_experiment_arguments(options, sizes_in)))


def sweep(options: Namespace) -> bool:
    arguments = _experiment_arguments(options, values_in)
    return _reported(
        options, sweep_on(options.scheduler, **arguments) if options.scheduler else experiments.sweep(**arguments)
    )


def catalogue(options: Namespace) -> bool:
    if options.json:
        print_json(
            [
                {
                    "op": name,
                    "formula": each.formula,
                    "sizes": checked_values(each, {}),
                    "variants": [v.name for v in each.variants],
                    "dtypes": {format_of(e): [v.name for v in e.variants] for e in every_format(each)},
                }
                for name, each in operations.items()
            ]
        )
    else:
        for each in operations.values():
            print(repr(each))
            if narrow := every_format(each)[1:]:
                formats, variants = " or ".join(map(format_of, narrow)), ", ".join(map(listed, narrow[0].variants))
                print(f"  with dtype={formats}: {variants}")
    return True


def _experiment_arguments(options: Namespace, read: Callable[[Mapping[str, str]], Mapping[str, Any]]) -> dict[str, Any]:
    settings = settings_in(options.sizes)
    names = names_in([*options.variant, settings.pop("variant", "")])
    common = {name: getattr(options, name) for name in ("operation", "seed", "device", "timeout")}
    return {**common, "variants": names or None, **read(settings)}


def _reported(options: Namespace, results: Results) -> bool:
    """Print results, and say whether they are a success. A variant marked faulty may fail."""
    print(results.to_json() if options.json else results)
    if options.csv:
        results.to_csv(options.csv)
    if not results.complete:
        raise KeyboardInterrupt
    ran = [each for each in record_of(results).rungs if each.verdict != "refused"]
    return bool(ran) and all(
        each.verdict == "passed" or find_variant(record_of(results).operation, each.name).fault for each in ran
    )
