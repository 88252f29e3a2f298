"""The subcommands that run kernels. Each returns whether it succeeded."""

import sys
from argparse import Namespace
from typing import Any

from workbench.cli.output import print_json, print_table, run_fields, timing_fields
from workbench.model.timing import format_time
from workbench.ops.catalogue import OPERATIONS, find_operation
from workbench.ops.operation import listed
from workbench.ops.problem import Problem
from workbench.ops.sizes import parse_size
from workbench.runner.execution import Options
from workbench.runner.pool import choose_device, find_gpu
from workbench.runner.workspace import Workspace
from workbench.studies.benchmark import measure
from workbench.studies.ladder import Rung, climb, time_numpy
from workbench.studies.recorded import write_recording

_OPTIONS = ("device", "seed", "timeout", "source")


def run(options: Namespace) -> bool:
    settings = _settings(options.sizes)
    name = settings.pop("variant", options.variant)
    problem = _problem(options, settings)
    variant, source = problem.operation.variant(name), None
    folders = (options.source.resolve().parent,) if options.source else ()
    if options.source:
        raw = options.source.read_bytes()
        source = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")
    with Workspace(choose_device(options.device)) as workspace:
        result = problem.run(workspace, name, source, Options(timeout=options.timeout), folders)
    if options.json:
        print_json({"op": problem.operation.name, "variant": name, "sizes": problem.values} | run_fields(result))
    else:
        print(f"{problem.operation.name}, {listed(variant)}: {problem.operation.describe(problem.values)}")
        print(f"{result.stdout}{result!r}")
    return result.ok


def compare(options: Namespace) -> bool:
    """A variant that is marked faulty may fail without failing the command."""
    problem, rungs = _problem(options, _settings(options.sizes)), []
    operation = problem.operation
    with Workspace(choose_device(options.device)) as workspace:
        for rung in climb(problem, workspace, Options(timeout=options.timeout), edits={}):
            rungs.append(rung)
            _progress(f"{len(rungs)} of {len(operation.variants)} variants")
    _progress("")
    ran = [rung for rung in rungs if rung.verdict != "refused"]
    numpy = time_numpy(problem) if ran else None
    if options.json:
        variants = [_rung_fields(problem, rung) for rung in rungs]
        print_json({"op": operation.name, "sizes": problem.values, "variants": variants, "numpy": timing_fields(numpy)})
    else:
        print(f"{operation.name} on the {workspace.device.upper()}: {operation.describe(problem.values)}")
        rows = [("variant", "verdict", "time", ""), *map(_rung_row, rungs)]
        if numpy:
            rows.append(("NumPy", "", format_time(numpy.median_us), f"on {numpy.card}"))
        print_table(rows)
        for reason in {rung.run.reason: None for rung in rungs if rung.run and rung.run.reason}:
            print(reason)
    return bool(ran) and all(rung.verdict == "passed" or operation.variant(rung.name).fault for rung in ran)


def bench(options: Namespace) -> bool:
    operations = [find_operation(options.operation)] if options.operation else list(OPERATIONS.values())
    if isinstance(card := find_gpu(), str):
        print(f"workbench: bench needs a GPU, but {card}. See `workbench doctor`.", file=sys.stderr)
        return False
    rows, table, sound = [], [("operation", "sizes", "variant", "time")], True
    for operation in operations:
        for each in measure(operation, every_parameter=options.record is not None):
            sound &= each.run.ok or each.variant.fault is not None
            rows.append(each.as_row())
            sizes = " ".join(f"{name}={value}" for name, value in each.identity["sizes"].items())
            failure = each.run.reason or ", ".join(finding.kind for finding in each.run.findings)
            time = format_time(each.run.timing.median_us) if each.run.timing else failure
            table.append((operation.name, sizes, listed(each.variant), time))
            _progress(f"{len(rows)} measured")
    _progress("")
    if options.record and not sound:
        print(f"workbench: a sound variant failed, so {options.record} was not written.", file=sys.stderr)
    elif options.record:
        write_recording(options.record, card.name, (row for row in rows if row["us"] is not None))
    if options.json:
        print_json(rows)
    else:
        print(card.name)
        print_table(table)
    return sound


def _settings(pairs: list[str]) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise ValueError(f"Write sizes as name=value, such as inputs=785, not {malformed[0]!r}.")
    if options := [name for pair in pairs if (name := pair.partition("=")[0]) in _OPTIONS]:
        raise ValueError(f"{options[0]} is an option, not a size: write --{options[0]}.")
    return {name.lower(): value for name, _, value in (pair.partition("=") for pair in pairs)}


def _problem(options: Namespace, settings: dict[str, str]) -> Problem:
    operation = find_operation(options.operation)
    values = operation.values({name: parse_size(name, text) for name, text in settings.items()})
    return Problem(operation, values, options.seed)


def _rung_row(rung: Rung) -> tuple[str, str, str, str]:
    if rung.timing is None:
        return rung.label, rung.verdict, "", ""
    origin = f"{'recorded ' if rung.recorded else ''}on {rung.timing.card}"
    return rung.label, rung.verdict, format_time(rung.timing.median_us), origin


def _rung_fields(problem: Problem, rung: Rung) -> dict[str, Any]:
    faulty = problem.operation.variant(rung.name).fault is not None
    fields = {"variant": rung.name, "faulty": faulty, "recorded": timing_fields(rung.recorded)}
    return fields | (run_fields(rung.run) if rung.run else {})


def _progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{text:40}\r", end="", file=sys.stderr, flush=True)
