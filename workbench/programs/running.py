"""`wb.execute`: a whole program, from its files or its text."""

import os
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TextIO

from workbench.compiler.source.reading import read_source
from workbench.core.job import Device
from workbench.programs.build.building import SUFFIXES, Source
from workbench.programs.compiled import run_compiled
from workbench.programs.options import File, Options, options_of
from workbench.programs.process import Show, Terminal
from workbench.programs.report import ProgramRun
from workbench.programs.scripts import run_script
from workbench.programs.session.session import Settings
from workbench.runner.capacity import too_long
from workbench.runner.pool import choose_device, missing_gpu
from workbench.runner.workspace import Workspace
from workbench.system.progress import Phase, Progress, ProgressMonitor
from workbench.system.scratch import ScratchFolder
from workbench.system.status_line import StatusLine

_MOST_SHOWN = 200_000
_SECONDS_OF_SILENCE, _SECONDS_BETWEEN_SHOWINGS = 2.0, 0.2


def execute(
    *files: File,
    source: str | None = None,
    args: Sequence[object] = (),
    stdin: str | bytes = "",
    defines: Mapping[str, object] | None = None,
    include_dirs: File | Sequence[File] = (),
    options: Sequence[str] = (),
    device: str = "auto",
    timeout: float | None = None,
    quiet: bool = False,
) -> ProgramRun:
    """Builds and runs a CUDA program, or runs a PyCUDA script. Its output appears as it comes, unless `quiet`."""
    if isinstance(args, str) or not isinstance(stdin, str | bytes) or not isinstance(source, str | None):
        raise ValueError("source and stdin must be text, and args a list.")
    sources = [*([Source("program.cu", source, Path.cwd())] if source is not None else []), *sources_of(files)]
    given = stdin.encode() if isinstance(stdin, str) else stdin
    terminal = Terminal(stdin=given) if quiet else Terminal(_shown(sys.stdout), _shown(sys.stderr), given)
    folders = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else include_dirs
    building = options_of(defines or {}, folders, [options] if isinstance(options, str) else options)
    with StatusLine() as line:
        settings = Settings(timeout, keeps_runs=True)
        return run_program(sources, building, list(map(str, args)), device, terminal, settings, progress_on(line))


def progress_on(line: StatusLine) -> ProgressMonitor:
    """Shows a stage that lasts, so that a quick program's output stands alone."""
    stage, since, shown = "", time.monotonic(), 0.0

    def report(progress: Progress) -> None:
        nonlocal stage, shown
        if progress.phase is Phase.PREPARING:
            stage = progress.stage
        if (now := time.monotonic()) > max(since + _SECONDS_OF_SILENCE, shown + _SECONDS_BETWEEN_SHOWINGS):
            shown, doing = now, stage if progress.phase is Phase.EXECUTING else progress.stage
            line.show(doing + (f", {progress.fraction:.0%}" if progress.fraction else ""))

    return ProgressMonitor(report)


def _shown(stream: TextIO) -> Show:
    """Writes to a stream, up to what a notebook can hold."""
    left = _MOST_SHOWN

    def show(text: str) -> None:
        nonlocal left
        if left > 0:
            print(
                text[:left] + "\n[The rest is in the result's stdout and stderr.]\n" * (len(text) >= left),
                end="",
                file=stream,
                flush=True,
            )
        left -= len(text)

    return show


def sources_of(files: Sequence[File]) -> list[Source]:
    for each in files:
        if not isinstance(each, str | os.PathLike) or "\n" in str(each):
            raise ValueError("Give the names of files. A program's text goes in source=.")
        if not Path(each).is_file():
            raise ValueError(f"{each} is not there.")
        if Path(each).suffix.lower() not in (*SUFFIXES, ".py"):
            raise ValueError(
                f"{each} is no program. Name {', '.join(SUFFIXES)} files, or one .py. "
                "Headers are found by their #include."
            )
    return [Source(str(each), read_source(Path(each)), Path(each).parent) for each in files]


def usable_device(wanted: str) -> Device:
    if (chosen := choose_device(wanted)) == "gpu" and (obstacle := missing_gpu()):
        raise ValueError(obstacle)
    return chosen


def run_program(
    sources: Sequence[Source],
    options: Options,
    arguments: Sequence[str],
    device: str,
    terminal: Terminal,
    settings: Settings,
    monitor: ProgressMonitor,
) -> ProgramRun:
    scripts = [each for each in sources if each.name.lower().endswith(".py")]
    if not sources or (scripts and len(sources) > 1):
        raise ValueError("Give one PyCUDA script, or the source files of one program.")
    if reason := next(filter(None, (too_long(each.text) for each in sources)), None):
        raise ValueError(reason)
    chosen = usable_device(device)
    folder = ScratchFolder()
    try:
        if scripts:
            return run_script(scripts[0].name, arguments, chosen, folder.path, terminal, settings, monitor)
        with Workspace(chosen, monitor) as workspace:
            return run_compiled(sources, options, arguments, folder.path, workspace, terminal, settings)
    finally:
        folder.remove()
