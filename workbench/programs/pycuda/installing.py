"""Puts the stand-in where `import pycuda` finds it, in this process alone."""

import importlib
import pkgutil
import sys
from dataclasses import replace

from workbench.core.finding import Finding
from workbench.programs.pycuda import package
from workbench.programs.pycuda.serving import Server, current, serve_with
from workbench.programs.report import ProgramRun, placed
from workbench.programs.running import usable_device
from workbench.programs.session.session import Settings
from workbench.runner.workspace import Workspace


def is_installed() -> bool:
    return sys.modules.get("pycuda") is package


def install(server: Server) -> None:
    serve_with(server)
    sys.modules["pycuda"] = package
    for each in pkgutil.iter_modules(package.__path__):
        sys.modules[f"pycuda.{each.name}"] = importlib.import_module(f"{package.__name__}.{each.name}")
    sys.modules["pycuda.autoprimaryctx"] = vars(package)["autoprimaryctx"] = sys.modules["pycuda.autoinit"]


def cell_report() -> ProgramRun:
    """What has happened since the cell before."""
    report = current().take_report()
    lost = ["After a fault every call fails, as on a card. Run wb.use_pycuda() again for a new context."]
    return replace(report, notes=report.notes + lost * bool(current().session.fault))


def use_pycuda(device: str = "auto", timeout: float | None = None) -> None:
    """From here on `import pycuda` is served by the workbench. Calling it again starts a new context."""
    if "pycuda" in sys.modules and not is_installed():
        raise ValueError("The real PyCUDA is imported already. Restart Python, and call wb.use_pycuda() first.")
    shell = (ipython := sys.modules.get("IPython")) and ipython.get_ipython()

    def warn(finding: Finding) -> None:
        if not shell:  # which reports after each cell
            print(placed(finding), file=sys.stderr)

    settings = Settings(timeout, keeps_runs=bool(shell), on_finding=warn)
    install(Server(Workspace(usable_device(device)), settings))
