"""Builds a C++ program and runs it."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from workbench.core.finding import Rejected
from workbench.programs.build.building import Build, Source
from workbench.programs.build.toolchain import Toolchain
from workbench.programs.connection import Connection, Server
from workbench.programs.lines import Lines
from workbench.programs.options import Options
from workbench.programs.process import Process, Terminal, overdue
from workbench.programs.report import ProgramRun
from workbench.programs.session.modules import compiled
from workbench.programs.session.session import Session, Settings
from workbench.runner.execution import DEFAULT_SECONDS
from workbench.runner.pool import POOLS, card_of
from workbench.runner.workspace import Workspace


def run_compiled(
    sources: Sequence[Source],
    options: Options,
    arguments: Sequence[str],
    folder: Path,
    workspace: Workspace,
    terminal: Terminal,
    settings: Settings,
) -> ProgramRun:
    POOLS[workspace.device].warm_up()
    workspace.monitor.announce("Compiling the host code")
    build = Build(sources, options, folder, Toolchain(folder, workspace.monitor))
    try:
        _make(build, options, workspace)
        run = _run(build, options, arguments, workspace, terminal, settings)
    except Rejected as rejection:
        run = ProgramRun(workspace.device, findings=list(rejection.findings))
    wanted = {(each.file, each.line) for each in run.findings}
    lines = (pair for unit in build.units for pair in zip(unit.flat.origins, unit.flat.text.split("\n"), strict=True))
    return replace(
        run, _lines={(file, line): text for (file, line), text in lines if (file, line) in wanted and text.strip()}
    )


def _make(build: Build, options: Options, workspace: Workspace) -> None:
    """Raises Rejected. A fault in a kernel can upset the host's compiler too, and the device's explains it better."""
    try:
        build.make()
    except Rejected as rejection:
        on_host = rejection.findings
        if on_host[0].kind == "compile" and not on_host[0].message.startswith("There is no header"):
            for unit in (each for each in build.units if each.is_cuda and "__global__" in each.flat.text):
                program = replace(unit.program(options), symbols=())
                compiled(workspace, program, [], card_of(workspace.device), unit.flat)
        raise


def _run(
    build: Build,
    options: Options,
    arguments: Sequence[str],
    workspace: Workspace,
    terminal: Terminal,
    settings: Settings,
) -> ProgramRun:
    seconds = settings.timeout or DEFAULT_SECONDS["cpu"]
    connection = Connection(workspace.monitor, seconds)
    with contextlib.closing(Session(workspace, connection, settings)) as session:
        session.memory.is_all_managed = build.uses_thrust
        for number, unit in enumerate(build.units):
            if unit.kernels or unit.declared.symbols or unit.declared.kernels:
                names = list(dict.fromkeys(filter(None, unit.kernels.values())))
                session.modules.by_number[number] = loaded = session.modules.load(
                    unit.program(options), names, unit.flat
                )
                loaded.twins = unit.kernels
        files = {origin.file for unit in build.units for origin in unit.flat.origins}
        server, exit_code = Server(connection, session, build.sites, Lines(build.executable, files)), None
        session.on_stage("Running")
        with Process([build.executable, *arguments], terminal) as process:
            connection.process = process
            try:
                server.serve()
            except EOFError:
                exit_code = None if connection.is_overdue else process.wait(workspace.monitor)
            except Rejected as rejection:
                for each in rejection.findings:
                    session.add(each if each.line else replace(each, file=session.site.file, line=session.site.line))
        if connection.is_overdue:
            session.add(overdue(seconds, server.stopped_at or session.site))
        if (exit_code := None if process.was_cut_off else exit_code) is not None:
            session.finish(has_ended_well=exit_code == 0)
        for each in process.ending(session.findings):
            session.add(each)
        printed = "".join(process.stdout), "".join(process.stderr)
        return ProgramRun(
            workspace.device, *printed, exit_code, session.findings, session.launching.launches, list(session.notes)
        )
