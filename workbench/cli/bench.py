"""`workbench bench`: our best kernels against the library, or every rung of some operations."""

import sys
from argparse import Namespace
from typing import Any

from workbench.analysis.peers import CEILINGS, has_library
from workbench.cli.output import print_json, print_table
from workbench.cli.settings import settings_in, sizes_in
from workbench.core.card import Card
from workbench.core.operation import formats_of
from workbench.core.result import Run
from workbench.core.timing import format_time
from workbench.experiments.benchmark import measure
from workbench.experiments.versus_library import versus_library
from workbench.ops.catalogue import find_operation, operations
from workbench.ops.number_formats import every_format, format_of, stated_format
from workbench.runner.pool import find_gpu
from workbench.system.recordings import Recording
from workbench.system.status_line import StatusLine

Table = list[tuple[str, ...]]
Rows = list[dict[str, Any]]


def bench(options: Namespace) -> bool:
    for name in options.operations:
        find_operation(name)
    if isinstance(card := find_gpu(), str):
        print(f"workbench: bench needs a GPU, but {card}. See `workbench doctor`.", file=sys.stderr)
        return False
    if not has_library():
        print('workbench: the library\'s times need PyTorch: pip install ".[library]".', file=sys.stderr)
    with StatusLine() as line:
        every_rung = options.operations or options.record or options.every_parameter
        sound, table, rows = _every_rung(options, card, line) if every_rung else _against_the_library(line)
    if options.json:
        print_json(rows)
    else:
        print(card.name)
        print_table(table)
    return sound


def _against_the_library(line: StatusLine) -> tuple[bool, Table, Rows]:
    table: Table = [("operation", "sizes", "variant", "ours", "library", "library / ours")]
    rows: Rows = []
    for each in versus_library():
        name, run, theirs = each.operation.name, each.run or Run("gpu"), each.library_us
        ours = run.timing.median_us if run.timing else None
        values = {**each.sizes, "dtype": format_of(each.operation)} if formats_of(each.operation) else {**each.sizes}
        times = {"us": ours, "library_us": theirs, "routes": dict(each.routes)}
        rows.append({"op": name, "sizes": values, "variant": each.variant, **times})
        sizes = " ".join(f"{size}={value}" for size, value in {**each.sizes, **stated_format(each.operation)}.items())
        ratio = f"{theirs / ours:.2f}" if ours and theirs else ""
        table.append((name, sizes, each.variant, _outcome(run), format_time(theirs) if theirs else "", ratio))
        line.show(f"{len(rows)} measured: {name}")
    return all(row["us"] for row in rows), table, rows


def _every_rung(options: Namespace, card: Card, line: StatusLine) -> tuple[bool, Table, Rows]:
    chosen = list(map(find_operation, options.operations)) or [*CEILINGS, *operations.values()]
    chosen = [each for operation in chosen for each in every_format(operation)]
    recording = Recording.read(options.record) if options.record and options.record.exists() else Recording(card.name)
    if recording.card != card.name:
        raise ValueError(f"{options.record} holds times of {recording.card}, not {card.name}. Choose another file.")
    table: Table = [("operation", "sizes", "variant", "time")]
    rows: Rows = []
    sound = True
    for each in measure(chosen, options.every_parameter, known=set(recording.times)):
        (name, variant, sizes, _), timing = each.key, each.run.timing
        sound &= each.run.ok or each.may_fail
        us, spread_us = (timing.median_us, timing.spread_us) if timing else (None, None)
        values = sizes_in(settings_in(sizes.split()))
        rows.append({"op": name, "sizes": values, "variant": variant, "us": us, "spread_us": spread_us})
        table.append((name, sizes, each.label, _outcome(each.run)))
        line.show(f"{len(rows)} measured: {name}, {variant}")
        if timing and options.record:
            recording.add(each.key, timing)
            recording.write(options.record)
    return sound, table, rows


def _outcome(run: Run) -> str:
    return (
        format_time(run.timing.median_us) if run.timing else run.reason or ", ".join(each.kind for each in run.findings)
    )
