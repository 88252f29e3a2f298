"""`workbench doctor`: what is installed, what works, and a remedy for the rest."""

import importlib.metadata
import re
import subprocess
import sys
from argparse import Namespace
from dataclasses import asdict, dataclass
from pathlib import Path

from workbench.cli.output import print_json
from workbench.compiler.nvcc import find_nvcc
from workbench.ops.launching import launch
from workbench.ops.values import empty
from workbench.programs.build.toolchain import REMEDY, find_compiler
from workbench.runner.pool import find_gpu

_PROBE = "__global__ void probe(int* answer) { *answer = 42; }"
_REINSTALL = "Delete .venv and run `python start.py` again. NVIDIA publishes NVRTC for Linux and Windows only."


@dataclass(frozen=True)
class _Check:
    name: str
    ok: bool
    found: str
    remedy: str | None


def doctor(options: Namespace) -> bool:
    """Print the checks. Succeeds if kernels run on the emulator, and on any GPU."""
    checks = [_driver(), _card(), _nvcc(), _pycuda(), _nvrtc(), _cxx(), _trial("emulator", "cpu", _REINSTALL)]
    has_gpu = not isinstance(find_gpu(), str)
    if has_gpu:
        checks.append(_trial("GPU", "gpu", "Check that nvcc is no newer than the driver and finds a C++ compiler."))
    healthy = all(check.ok for check in checks if check.name in ("emulator", "GPU"))
    if options.json:
        print_json({"ok": healthy, "device": "gpu" if has_gpu else "cpu", "checks": list(map(asdict, checks))})
        return healthy
    for check in checks:
        print(f"{check.name:9} {'ok' if check.ok else 'missing':8} {check.found}")
        if check.remedy:
            print(f"{'':18} {check.remedy}")
    if healthy:
        print("\nKernels run on the GPU." if has_gpu else "\nKernels run on the emulator. Times are estimated.")
    return healthy


def _check(name: str, found: str | None, absent: str, remedy: str) -> _Check:
    return _Check(name, True, found, None) if found else _Check(name, False, absent, remedy)


def _driver() -> _Check:
    version = _first_line("nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader")
    return _check("driver", version, "nvidia-smi does not answer", "If there is an NVIDIA card, install its driver.")


def _card() -> _Check:
    card = find_gpu()
    if not isinstance(card, str):
        return _Check("card", True, "{}, compute capability {}.{}".format(card.name, *card.capability), None)
    if name := _first_line("nvidia-smi", "--query-gpu=name", "--format=csv,noheader"):
        return _Check(
            "card", False, f"{name} is there, but {card}", "Mend the other lines, and check CUDA_VISIBLE_DEVICES."
        )
    return _Check("card", False, "none found", "For real timings, use a machine or a hub with an NVIDIA card.")


def _nvcc() -> _Check:
    path = find_nvcc()
    release = re.search(r"release ([\d.]+)", _output(path, "--version")) if path else None
    remedy = "For a GPU, install the CUDA toolkit and put its bin folder on PATH. NVRTC stands in until then."
    return _check("nvcc", f"{release[1]} at {path}" if release else None, "not found", remedy)


def _pycuda() -> _Check:
    try:
        version = importlib.metadata.version("pycuda")
    except importlib.metadata.PackageNotFoundError:
        version = None
    remedy = 'For a GPU, install the toolkit and a C++ compiler, then `pip install ".[gpu]"` or `python start.py`.'
    if (log := Path(sys.prefix) / "pycuda-failure.log").exists():
        remedy = f"Its build failed; {log} says why. Mend that, delete the log, and run `python start.py` again."
    return _check("PyCUDA", version, "not installed", remedy)


def _nvrtc() -> _Check:
    try:
        from workbench.compiler import nvrtc

        return _Check("NVRTC", True, "{}.{}".format(*nvrtc.version()), None)
    except (ImportError, RuntimeError, OSError) as error:
        return _Check("NVRTC", False, str(error).partition("\n")[0], _REINSTALL)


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
