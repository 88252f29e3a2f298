"""Reads the command line. Exits 0 on success, 1 on a failed kernel or check, and 2 on a wrong call."""

import argparse
import io
import pkgutil
import sys
from collections.abc import Sequence
from pathlib import Path

from workbench.cli import lab
from workbench.cli.settings import settings_in, sizes_in
from workbench.runner.pool import DEVICES
from workbench.system.folders import version
from workbench.system.limits import limits

_INTERRUPTED = 130
_OWN_OPTIONS = ("-h", "--help", "--version", "--json")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    cut = arguments.index("--") if "--" in arguments and "exec" in arguments[:2] else len(arguments)
    arguments, passed_on = arguments[:cut], arguments[cut + 1 :]
    if arguments[:1] == ["--json"]:
        arguments = [*arguments[1:], "--json"]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in _OWN_OPTIONS):
        return lab.open_lab(arguments)
    parser = _parser()
    options, rest = parser.parse_known_args(arguments)
    if "files" in options:  # the rest are further files, and nvcc's options
        options.arguments, options.rest, rest = passed_on, rest, []
    # argparse stops collecting name=value pairs at the first option; the later ones end up in `rest`.
    if rest and ("sizes" not in options or any(each.startswith("-") for each in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    options.sizes = getattr(options, "sizes", []) + rest
    try:
        for name, value in sizes_in(settings_in(options.limit)).items():
            setattr(limits, name, value)
        # Only now, since importing every command takes a second.
        status = pkgutil.resolve_name(f"workbench.cli.{options.command}")(options)
        return int(not status) if isinstance(status, bool) else int(status)
    except (ValueError, OSError) as error:
        print(f"workbench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="workbench",
        description="With no subcommand, opens JupyterLab on the first notebook; options such as --port go on to it.",
    )
    parser.add_argument("--version", action="version", version=version())
    subcommands = parser.add_subparsers(required=True, metavar="subcommand")
    run = subcommands.add_parser("run", help="run one variant and check it against NumPy")
    compare = subcommands.add_parser("compare", help="run every variant at one shape")
    sweep = subcommands.add_parser("sweep", help="vary one or two sizes, as in inputs=780..790 pack_size=1,2,4")
    tune = subcommands.add_parser("tune", help="find the fastest right variant and parameters at one shape")
    train = subcommands.add_parser("train", help="train an example network on our kernels")
    catalogue = subcommands.add_parser("list", help="show the operations, their sizes and their variants")
    bugs = subcommands.add_parser("bugs", help="run the gallery's bugs, broken and fixed")
    timing = subcommands.add_parser("bench", help="time our best kernels against the library's, on a GPU")
    grade = subcommands.add_parser("grade", help="mark a class's answers to the exercises")
    grade.add_argument("submissions", type=Path, help="a course system's download, or STUDENT/EXERCISE.cu")
    grade.add_argument("--out", type=Path, default=Path("marks.csv"), metavar="FILE")
    grade.add_argument("--roster", type=Path, metavar="FILE", help="the class list, or the gradebook's export")
    grade.add_argument("--column", metavar="NAME", help="the gradebook's column for the marks")
    grade.add_argument("--points", type=float, metavar="N", help="what full marks are worth there")
    grade.add_argument("--exercise", action="append", default=[], metavar="NAME", help="only this; may be repeated")
    grade.add_argument("--exercises", type=Path, metavar="FOLDER", help="your own exercises")
    grade.add_argument("--seed", type=int, help="for the shapes and inputs. A fresh one if left out")
    grade.add_argument(
        "--speed", action="store_true", help="give a fifth of the mark for speed: estimated, with no GPU"
    )
    grade.add_argument("--card", metavar="NAME", help="estimate times for this card, even where there is a GPU")
    for each in (grade, sweep):
        each.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    mutate = subcommands.add_parser("mutate", help="list the altered solutions that an exercise gives full marks")
    mutate.add_argument("names", nargs="*", metavar="exercise", help="all of yours, or else all of ours, if left out")
    mutate.add_argument("--exercises", type=Path, metavar="FOLDER", help="your own exercises")
    mutate.add_argument("--seed", type=int, default=0, help="for the shapes and inputs")
    program = subcommands.add_parser("exec", help="run a whole CUDA program, or a PyCUDA script")
    program.add_argument("files", nargs="+", metavar="FILE", help="its arguments follow a --")
    program.add_argument("-D", dest="defines", action="append", default=[], metavar="NAME=VALUE", help="define a macro")
    program.add_argument("-I", dest="folders", action="append", default=[], metavar="FOLDER", help="seek headers there")
    program.add_argument("--device", choices=DEVICES, default="auto")
    program.add_argument(
        "--timeout", type=float, metavar="SECONDS", help="for a launch, and for host code between calls"
    )
    calibrate = subcommands.add_parser("calibrate", help="measure this GPU, for estimates of times on it")
    calibrate.add_argument("--out", type=Path, metavar="FILE", help="save its profile there")
    copy = subcommands.add_parser("copy", help="copy the lessons and kernels to a folder, never over your edits")
    copy.add_argument("folder", type=Path, nargs="?", default=Path("kernel-workbench"))
    handout = subcommands.add_parser("handout", help="write the course for students, with no solutions in it")
    handout.add_argument("out", type=Path, metavar="FOLDER", help="a new folder, or a name that ends in .zip")
    handout.add_argument("--exercises", type=Path, metavar="FOLDER", help="your own exercises, to go with ours")
    check = subcommands.add_parser("doctor", help="show what is installed, and how to mend what is not")
    setup = subcommands.add_parser("setup", help="fetch what the compiler lacks. Only clang, as on macOS, lacks any")
    train.add_argument("network", help="xor, shapes or 785")
    for each in (run, compare, sweep, tune):
        each.add_argument("operation", help="such as linear")
    for each in (run, compare, sweep, tune, train):
        each.add_argument("sizes", nargs="*", metavar="name=value", help="sizes and parameters, such as inputs=785")
        each.add_argument("--device", choices=DEVICES, default="auto")
        each.add_argument("--seed", type=int, default=0, help="for the random inputs")
        each.add_argument("--timeout", type=float, metavar="SECONDS")
    run.add_argument("--variant", default="auto")
    run.add_argument("--source", type=Path, metavar="FILE", help="a .cu file to run in place of the variant's")
    for each in (compare, sweep, tune):
        each.add_argument("--variant", action="append", default=[], help="only this one; may be repeated")
        each.add_argument("--csv", type=Path, metavar="FILE", help="save the table too")
    tune.add_argument("--source", type=Path, action="append", default=[], metavar="FILE", help="one more candidate")
    tune.add_argument("--budget", type=float, metavar="SECONDS", help="for the whole search")
    tune.add_argument("--fresh", action="store_true", help="measure again what is in the cache")
    train.add_argument("--tune", action="store_true", help="let the tuner choose the kernels")
    train.add_argument("--rate", type=float, help="the learning rate")
    bugs.add_argument("names", nargs="*", metavar="name", help="all of them if left out")
    bugs.add_argument("--device", choices=DEVICES, default="auto")
    timing.add_argument("operations", nargs="*", metavar="operation", help="time all its variants at all its presets")
    timing.add_argument("--every-parameter", action="store_true", help="try each parameter's other choices too")
    timing.add_argument("--record", type=Path, metavar="FILE", help="measure the times that FILE lacks, and add them")
    for each, command in (
        (run, "commands:run"),
        (compare, "commands:compare"),
        (sweep, "commands:sweep"),
        (tune, "tuning:tune"),
        (train, "tuning:train"),
        (catalogue, "commands:catalogue"),
        (bugs, "gallery:bugs"),
        (timing, "bench:bench"),
        (grade, "grading:grade"),
        (mutate, "mutating:mutate"),
        (program, "executing:execute"),
        (calibrate, "calibrating:calibrate"),
        (copy, "copying:copy"),
        (handout, "handing_out:hand_out"),
        (check, "doctor:doctor"),
        (setup, "setting_up:set_up"),
    ):
        each.add_argument("--json", action="store_true", help="print JSON instead of a table")
        each.add_argument("--limit", action="append", default=[], metavar="name=N", help="raise one of the limits")
        each.set_defaults(command=command)
    return parser
