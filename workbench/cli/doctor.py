"""`workbench doctor`: what is installed, what works, and a remedy for the rest."""

import importlib.metadata
import os
import re
import subprocess
import sys
from argparse import Namespace
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from workbench.cli.output import print_json
from workbench.compiler.front_end import chosen_front_end, front_end
from workbench.compiler.nvcc import find_nvcc
from workbench.core.card import WATCHDOG_SECONDS
from workbench.core.finding import Rejected
from workbench.core.setup import DRIVER_TITLES, Build, Setup
from workbench.ops.launching import launch
from workbench.ops.values import empty
from workbench.programs.build.toolchain import REMEDY, find_compiler
from workbench.runner.pool import find_gpu, gpu_setup
from workbench.system.driver import NO_DRIVER

_PROBE = "__global__ void probe(int* answer) { *answer = 42; }"
_MEANWHILE = "Until then the GPU runs without it."
_SETTINGS = ("CUDA_VISIBLE_DEVICES", "WORKBENCH_DRIVER")
_REINSTALL = "Delete .venv and run `python start.py` again."


@dataclass(frozen=True)
class _Check:
    name: str
    ok: bool
    found: str
    remedy: str | None
    status: Literal["ok", "missing", "broken", "unused"]


def doctor(options: Namespace) -> bool:
    """Print the checks. Succeeds if kernels run on the emulator, and on any GPU."""
    has_gpu, setup = not isinstance(find_gpu(), str), gpu_setup()
    checks = [_driver(setup), _card(), _nvcc(setup), _pycuda(setup), _front_end(), _cxx()]
    checks.append(_trial("emulator", "cpu", _REINSTALL))
    if setup:
        checks.append(_trial("GPU", "gpu", "Update the driver, and close other programs that use the card."))
    healthy = all(check.ok for check in checks if check.name in ("emulator", "GPU"))
    if options.json:
        where = {"device": "gpu" if has_gpu else "cpu", "driver": setup and setup.driver}
        print_json({"ok": healthy, **where, "checks": list(map(asdict, checks))})
        return healthy
    for check in checks:
        print(f"{check.name:9} {check.status:8} {check.found}")
        if check.remedy:
            print(f"{'':18} {check.remedy}")
    if healthy and setup:
        print(
            f"\nKernels run on the GPU, through {DRIVER_TITLES[setup.driver]}. They are built by {setup.build.value}."
        )
    elif healthy:
        print("\nKernels run on the emulator. Times are estimated.")
    return healthy


def _check(name: str, found: str | None, absent: str, remedy: str) -> _Check:
    return _Check(name, True, found, None, "ok") if found else _Check(name, False, absent, remedy, "missing")


def _broken(name: str, found: str, remedy: str) -> _Check:
    return _Check(name, False, found, remedy, "broken")


def _driver(setup: Setup | None) -> _Check:
    version = _first_line("nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader")
    found = ", ".join(filter(None, [version, "for CUDA {}.{}".format(*setup.cuda) if setup else ""]))
    return _check("driver", found, "nvidia-smi does not answer", "If there is an NVIDIA card, install its driver.")


def _card() -> _Check:
    card = find_gpu()
    if not isinstance(card, str):
        watchdog = f"; it drives a display, so a kernel may take about {WATCHDOG_SECONDS:g} s" * card.has_watchdog
        return _Check(
            "card", True, "{}, compute capability {}.{}{}".format(card.name, *card.capability, watchdog), None, "ok"
        )
    name = _first_line("nvidia-smi", "--query-gpu=name", "--format=csv,noheader")
    if not name and card == NO_DRIVER:
        return _check("card", None, "none found", "For real timings, use a machine or a hub with an NVIDIA card.")
    settings = [f"{each} is {os.environ[each]!r}. " for each in _SETTINGS if each in os.environ]
    remedy = f"{''.join(settings)}{'Otherwise restart' if settings else 'Restart'} the machine, or update the driver."
    return _broken("card", f"{name} is there, but {card}" if name else card, remedy)


def _nvcc(setup: Setup | None) -> _Check:
    if not (path := find_nvcc()):
        return _check(
            "nvcc", None, "not found", "A GPU runs without it. For PyCUDA's SourceModule, install the CUDA toolkit."
        )
    release = re.search(r"release ([\d.]+)", _output(path, "--version"))
    found = f"{release[1]} at {path}" if release else path
    if setup and (obstacle := setup.nvcc_obstacle):
        return _broken(
            "nvcc", f"{found} cannot build for this card: {obstacle.cause}", f"{obstacle.remedy} {_MEANWHILE}"
        )
    if setup and setup.build is Build.NVCC:
        return _Check("nvcc", True, found, None, "ok")
    return _Check("nvcc", True, f"{found}; only PyCUDA on a GPU calls it", None, "unused")


def _pycuda(setup: Setup | None) -> _Check:
    try:
        version = importlib.metadata.version("pycuda")
    except importlib.metadata.PackageNotFoundError:
        remedy = 'To have it, install the toolkit and a C++ compiler, then `pip install ".[gpu]"` or `python start.py`.'
        if (log := Path(sys.prefix) / "pycuda-failure.log").exists():
            remedy = f"Its build failed; {log} says why. Mend that, delete the log, and run `python start.py` again."
        return _check("PyCUDA", None, "not installed", f"A GPU runs without it. {remedy}")
    if setup and (obstacle := setup.pycuda_obstacle):
        return _broken("PyCUDA", f"{version} does not load: {obstacle.cause}", f"{obstacle.remedy} {_MEANWHILE}")
    return _Check("PyCUDA", True, version, None, "ok" if setup and setup.driver == "pycuda" else "unused")


def _front_end() -> _Check:
    name = chosen_front_end()
    try:
        version = "{}.{}".format(*front_end().version())
        front_end().include_folders()
    except Rejected as rejection:
        return _Check(name, False, "not set up", rejection.findings[0].message, "missing")
    except (ImportError, RuntimeError, OSError) as error:
        return _Check(name, False, str(error).partition("\n")[0], _REINSTALL, "missing")
    return _Check(name, True, version + "; no SASS or register counts" * (not front_end().assembles), None, "ok")


def _cxx() -> _Check:
    version = _first_line(*command, "--version") if (command := find_compiler()) else None
    return _check("C++", version, "not found", f"Only whole programs need it. start.py installs one then. Or: {REMEDY}")


def _trial(name: str, device: str, remedy: str) -> _Check:
    run = launch(_PROBE, grid=1, block=1, args=[empty(1, "int32")], device=device)
    answer = run.arrays[0]
    works = run.ok and answer is not None and answer[0] == 42
    return _check(name, "compiled and ran a kernel" if works else None, repr(run), remedy)


def _first_line(*command: str) -> str:
    return _output(*command).partition("\n")[0].strip()


def _output(*command: str) -> str:
    try:
        return subprocess.run(
            command, capture_output=True, encoding="utf-8", errors="replace", timeout=20, check=True
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
