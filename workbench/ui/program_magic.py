"""`%%cuda`: a cell that holds a whole program, with the options of nvcc4jupyter's."""

import argparse
from dataclasses import replace

from workbench.programs.report import ProgramRun
from workbench.programs.running import execute
from workbench.runner.pool import DEVICES
from workbench.system.words import split_words
from workbench.ui.magic import source_of

_USAGE = 'Write %%cuda, then any of -c "nvcc\'s options", --args "the program\'s", --device and --timeout.'


def run_cell(line: str, cell: str) -> ProgramRun:
    parser = argparse.ArgumentParser(add_help=False, exit_on_error=False, allow_abbrev=False)
    for names in (("-c", "--compiler-args"), ("-a", "--profiler-args"), ("-l", "--profiler"), ("--args",)):
        parser.add_argument(*names, default="")
    for names in (("-t", "--timeit"), ("-p", "--profile")):
        parser.add_argument(*names, action="store_true")
    parser.add_argument("--device", choices=DEVICES, default="auto")
    parser.add_argument("--timeout", type=float)
    words = split_words(line)
    for at in range(len(words) - 2, -1, -1):  # argparse would take a value such as -O2 for an option
        if words[at] in ("-c", "--compiler-args", "-a", "--profiler-args", "--args"):
            words[at : at + 2] = ["=".join(words[at : at + 2])]
    try:
        chosen, unknown = parser.parse_known_args(words)
    except argparse.ArgumentError as error:
        raise ValueError(f"{error}. {_USAGE}") from None
    if unknown:
        raise ValueError(f"{unknown[0]} is not known here. {_USAGE}")
    run = execute(
        source=source_of(cell, "%%cuda"),
        options=split_words(chosen.compiler_args),
        args=split_words(chosen.args),
        device=chosen.device,
        timeout=chosen.timeout,
    )
    note = "It ran once, with no profiler. Each launch has its time and its counters below."
    return replace(run, notes=[*run.notes, note]) if chosen.profile or chosen.timeit else run
