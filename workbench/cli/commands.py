"""The subcommands that run kernels. Each returns whether it succeeded."""

from argparse import Namespace
from collections.abc import Callable, Mapping
from typing import Any

from workbench.cli.output import print_json, print_table, run_fields
from workbench.cli.settings import names_in, settings_in, sizes_in, values_in
from workbench.compiler.reading import read_source
from workbench.course.gallery import BUGS, find_bug, kinds_found
from workbench.ops.catalogue import find_operation, operations
from workbench.ops.choosing import find_variant
from workbench.ops.operation import listed
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values, describe
from workbench.runner.execution import Options
from workbench.runner.pool import choose_device
from workbench.runner.workspace import Workspace
from workbench.studies import study
from workbench.studies.cluster_sweep import sweep_on
from workbench.studies.progress import ProgressLine
from workbench.studies.results import Results


def run(options: Namespace) -> bool:
    settings, operation = settings_in(options.sizes), find_operation(options.operation)
    variant = find_variant(operation, settings.pop("variant", options.variant))
    problem = Problem(operation, checked_values(operation, sizes_in(settings)), options.seed)
    source, folders = (read_source(options.source), [options.source.resolve().parent]) if options.source else (None, [])
    with Workspace(choose_device(options.device)) as workspace:
        result = problem.run(workspace, variant.name, source, Options(timeout=options.timeout), folders)
    if options.json:
        print_json({"op": operation.name, "variant": variant.name, "sizes": problem.values} | run_fields(result))
    else:
        print(f"{operation.name}, {listed(variant)}: {describe(operation, problem.values)}")
        print(f"{result.stdout}{result!r}")
    return result.ok


def compare(options: Namespace) -> bool:
    return _reported(options, study.compare(**_study_arguments(options, sizes_in)))


def sweep(options: Namespace) -> bool:
    arguments = _study_arguments(options, values_in)
    return _reported(
        options, sweep_on(options.scheduler, **arguments) if options.scheduler else study.sweep(**arguments)
    )


def bugs(options: Namespace) -> bool:
    chosen, as_expected = list(map(find_bug, options.names or BUGS)), True
    rows: list[tuple[str, list[str], list[str]]] = []
    with ProgressLine() as line:
        for bug in chosen:
            line.show(f"{len(rows)} of {len(chosen)}: {bug.title}")
            broken, fixed = (kinds_found(bug.run(form, options.device)) for form in ("broken", "fixed"))
            rows.append((bug.operation.name, broken, fixed))
            as_expected &= bug.kind in broken and not fixed
    if options.json:
        print_json([{"name": name, "broken": broken, "fixed": fixed} for name, broken, fixed in rows])
    else:
        print_table(
            [
                ("bug", "broken", "fixed"),
                *((name, *(", ".join(kinds) or "passed" for kinds in found)) for name, *found in rows),
            ]
        )
    return as_expected


def catalogue(options: Namespace) -> bool:
    if options.json:
        print_json(
            [
                {
                    "op": name,
                    "formula": each.formula,
                    "sizes": checked_values(each, {}),
                    "variants": [v.name for v in each.variants],
                }
                for name, each in operations.items()
            ]
        )
    else:
        print(*map(repr, operations.values()), sep="\n")
    return True


def _study_arguments(options: Namespace, read: Callable[[Mapping[str, str]], Mapping[str, Any]]) -> dict[str, Any]:
    settings = settings_in(options.sizes)
    names = names_in([*options.variant, settings.pop("variant", "")])
    common = {name: getattr(options, name) for name in ("operation", "seed", "device", "timeout")}
    return {**common, "variants": names or None, **read(settings)}


def _reported(options: Namespace, results: Results) -> bool:
    """A variant that is marked faulty may fail without failing the command."""
    print(results.to_json() if options.json else results)
    if options.csv:
        results.to_csv(options.csv)
    if not results.complete:
        raise KeyboardInterrupt
    ran = [each for each in results._rungs if each.verdict != "refused"]
    return bool(ran) and all(
        each.verdict == "passed" or find_variant(results._operation, each.name).fault for each in ran
    )
