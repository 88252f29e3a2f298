"""`workbench exec`."""

import functools
import signal
import sys
from argparse import Namespace
from pathlib import Path

from workbench.cli.output import finding_fields, print_json
from workbench.programs.build.building import SUFFIXES
from workbench.programs.options import options_of
from workbench.programs.process import Terminal
from workbench.programs.report import launch_fields, placed, source_line, summary_of
from workbench.programs.running import progress_on, run_program, sources_of
from workbench.programs.session.session import Settings
from workbench.system.status_line import StatusLine


def execute(options: Namespace) -> int:
    """Gives the program's own exit status, or 1 if it was not built or was stopped."""
    is_file = [Path(each).suffix.lower() in SUFFIXES and not each.startswith("-") for each in options.rest]
    files, flags = (
        [each for each, kind in zip(options.rest, is_file, strict=True) if kind == wanted] for wanted in (True, False)
    )
    building = options_of({}, options.folders, [*(f"-D{each}" for each in options.defines), *flags])
    sources = sources_of([*options.files, *files])
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its processes and files go too
    with StatusLine() as line:

        def show(stream: str, text: str) -> None:
            line.show("")
            print(text, end="", file=getattr(sys, stream), flush=True)

        shown = Terminal(functools.partial(show, "stdout"), functools.partial(show, "stderr"), stdin=None)
        terminal, settings = Terminal(stdin=None) if options.json else shown, Settings(options.timeout)
        run = run_program(sources, building, options.arguments, options.device, terminal, settings, progress_on(line))
    if options.json:
        own = {name: getattr(run, name) for name in ("stdout", "stderr", "exit_code", "device", "notes")}
        listed = {
            "findings": list(map(finding_fields, run.findings)),
            "launches": list(map(launch_fields, run.launches)),
        }
        print_json({"version": 1, **own, **listed})
    else:
        lines = [part for each in run.findings for part in (placed(each), source_line(run, each)) if part]
        print(*lines, *(f"workbench: {each}" for each in (*run.notes, summary_of(run))), sep="\n", file=sys.stderr)
    return 1 if run.exit_code is None else run.exit_code
