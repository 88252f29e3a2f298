"""Opens JupyterLab on the first notebook."""

import asyncio
import os
import sys
from pathlib import Path

from workbench.cli.copying import copy_missing
from workbench.system.folders import IN_CHECKOUT, NOTEBOOKS

_SECONDS_TO_CANCEL = 5


def open_lab(arguments: list[str]) -> int:
    from jupyter_server.serverapp import ServerApp
    from jupyterlab.labapp import LabApp

    from workbench.ui.pages import export

    folder = NOTEBOOKS if IN_CHECKOUT else Path("kernel-workbench").resolve()
    if not IN_CHECKOUT:
        copy_missing(folder)
    first = min(NOTEBOOKS.glob("*.ipynb")).name
    defaults = [f"--LabApp.default_url=/lab/tree/{first}", export.OPTION]
    if not any(each.startswith(("--notebook-dir", "--ServerApp.root_dir")) for each in arguments):
        defaults.append(f"--ServerApp.root_dir={folder}")
    # Jupyter's token stays on. A configuration file cannot widen the address; only an explicit option can.
    if not any(each.startswith(("--ip", "--ServerApp.ip")) for each in arguments):
        defaults.append("--ip=127.0.0.1")
    if sys.platform != "win32" and os.geteuid() == 0 and "--allow-root" not in arguments:
        defaults.append("--allow-root")  # usual in containers
    LabApp.launch_instance(argv=[*defaults, *arguments])  # type: ignore[no-untyped-call]
    if io_loop := getattr(ServerApp.instance(), "io_loop", None):  # none after a subcommand
        _cancel_requests(io_loop.asyncio_loop)
    return 0


def _cancel_requests(loop: asyncio.AbstractEventLoop) -> None:
    """Cancel unfinished requests, whose threads would keep Python from exiting."""
    if tasks := asyncio.all_tasks(loop):
        for each in tasks:
            each.cancel()
        loop.run_until_complete(asyncio.wait(tasks, timeout=_SECONDS_TO_CANCEL))
