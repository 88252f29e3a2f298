"""A script's own process. It tells scripts.py of each finding at once, since a script may end in any way."""

import contextlib
import io
import os
import pickle
import re
import runpy
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from workbench.core.finding import Finding, Kind, Rejected, has_error
from workbench.programs.pycuda import errors, package
from workbench.programs.pycuda.installing import install
from workbench.programs.pycuda.places import own_traceback, site_of
from workbench.programs.pycuda.serving import Server
from workbench.programs.session.session import Session, Settings
from workbench.programs.sites import Site, not_served
from workbench.runner.workspace import Workspace
from workbench.system.processes import end_own_family, inherited_pipes
from workbench.system.progress import ProgressMonitor

Tell = Callable[[str, Any], None]


def main(script: str, *arguments: str) -> int:
    out, into, lifeline = inherited_pipes()
    for stream in (sys.stdout, sys.stderr):
        cast(io.TextIOWrapper, stream).reconfigure(newline="\n")  # the same output on every system
    with os.fdopen(into, "rb") as file:
        device, timeout, keeps_runs = pickle.load(file)
    pipe, lock = os.fdopen(out, "wb"), threading.RLock()
    pickler = pickle.Pickler(pipe)

    def tell(what: str, value: Any) -> None:
        with lock:
            pickler.dump((what, value))
            pipe.flush()

    def on_call(site: Site | None) -> None:
        tell("call", site or list(server.session.notes))

    threading.Thread(target=_watch, args=(lifeline, tell), daemon=True).start()
    settings = Settings(timeout, keeps_runs, lambda each: tell("finding", each), lambda each: tell("launch", each))
    workspace = Workspace(device, ProgressMonitor(lambda progress: tell("progress", progress)))
    try:
        server = Server(workspace, settings, on_call)
    except Rejected as rejection:
        tell("findings", rejection.findings)
        return 1
    install(server)
    try:
        return _run(script, arguments, server.session)
    finally:
        with contextlib.suppress(errors.Error):
            server.call("exit", "cuCtxSynchronize", lambda session: session.streams.synchronize_device())
        tell("findings", server.session.findings)
        server.close()


def _watch(lifeline: int, tell: Tell) -> None:
    """Say where the script is when the parent asks, and end when the parent does."""
    with contextlib.suppress(OSError):
        while os.read(lifeline, 1):
            tell("stopped", site_of("", sys._current_frames()[threading.main_thread().ident or 0]))
    end_own_family()


def _run(script: str, arguments: tuple[str, ...], session: Session) -> int:
    sys.argv = [script, *arguments]
    sys.path.insert(0, str(Path(script).resolve().parent))
    try:
        runpy.run_path(script, run_name="__main__")
    except Exception as error:
        traceback.print_exception(type(error), error, shown := own_traceback(error))
        lines = [each.lineno for each in traceback.extract_tb(shown) if each.filename == script]
        site = Site(script, lines[-1] if lines else getattr(error, "lineno", None))
        if finding := _finding_for(error, site, session):
            session.add(finding)
        return 1
    return 0


def _finding_for(error: Exception, site: Site, session: Session) -> Finding | None:
    """For an exception that ends the script, unless a finding explains it already."""
    if isinstance(error, errors.NotServed):
        return Finding("unsupported", str(error), line=site.line, file=site.file)
    if isinstance(error, ImportError) and "pycuda" in (module := error.name or "").split("."):
        names = [module.replace(package.__name__, "pycuda"), *re.findall(r"import name '(\w+)'", str(error))]
        return not_served(".".join(names), site)
    is_explained = isinstance(error, errors.Error) or any(each.line == site.line for each in session.findings)
    if is_explained and has_error(session.findings):
        return None
    kind: Kind = "compile" if isinstance(error, SyntaxError) else "crash"
    said = f"The script ends with {type(error).__name__}: {str(error)[:400]}"
    return Finding(kind, said.removesuffix(": "), line=site.line, file=site.file)
