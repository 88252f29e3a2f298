"""Sets the workbench up and starts it. Needs only Python 3.11 or later.

python start.py          opens JupyterLab
python start.py test     runs the tests, on up to four cores; further arguments go to pytest
python start.py ARGS...  runs `workbench ARGS...`
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
OLDEST_PYTHON = (3, 11)
MOST_TEST_PROCESSES = 4  # each starts workers of its own, and they may all share one card

# What a failed build of PyCUDA prints, the cause, and the remedy.
PYCUDA_FAILURES = [
    (
        r"cuda\.h: No such|Cannot open include file: 'cuda\.h",
        "the CUDA toolkit was not found",
        "Install it and put its bin folder on PATH.",
    ),
    (
        r"curand\.h: No such|cannot find -lcurand",
        "the CUDA toolkit has no cuRAND",
        "Install its cuRAND development package.",
    ),
    (
        r"(Python|pyconfig)\.h: No such",
        "Python's headers are missing",
        "Install them: python3-dev on Debian and Ubuntu.",
    ),
    (
        r"cannot find -lcuda\b",
        "the linker did not find the driver's libcuda",
        "Add the toolkit's lib64/stubs folder to LIBRARY_PATH.",
    ),
    (
        r"(cc|\+\+)' failed: No such|No such file or directory: '\S*(cc|\+\+)'|cc1plus|Visual C\+\+ .* required",
        "there is no C++ compiler",
        "Install g++, or on Windows Visual Studio's build tools.",
    ),
    (r"No matching distribution|Could not fetch", "it could not be downloaded", "Check the network."),
]


def main(arguments: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        remedy = " Apple's own is older: install one from python.org, or with Homebrew." * (sys.platform == "darwin")
        sys.exit(f"The workbench needs Python 3.11 or later; this is {sys.version.split()[0]}.{remedy}")
    testing = arguments[:1] == ["test"]
    make_environment()
    mend_search_path()
    install("test" if testing else "")
    if arguments == ["install-compiler"]:  # the workbench asks for this when a whole program first needs it
        install("programs")
        return 0
    if sys.platform == "darwin" or os.environ.get("WORKBENCH_COMPILER", "").strip().lower() == "clang":
        set_up_clang()
    os.environ["WORKBENCH_STARTER"] = str(ROOT / "start.py")
    if shutil.which("nvidia-smi") or Path("/proc/driver/nvidia").exists():
        install_pycuda()
    if testing:
        os.chdir(ROOT)
    program = ["pytest", *in_parallel(arguments[1:])] if testing else ["workbench", *arguments]
    command = [str(PYTHON), "-P", "-m", *program]
    if sys.platform != "win32":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C reaches the workbench too, which must be left to clear up
    return subprocess.call(command)


def in_parallel(arguments: list[str]) -> list[str]:
    """pytest's arguments. Those that choose their own processes, or need the terminal, are left as they are."""
    own_choice = r"-[qvx]*[ns].*|--(numprocesses|dist|pdb|trace|capture=no).*|(-p)?no:xdist"
    given = [*arguments, *os.environ.get("PYTEST_ADDOPTS", "").split()]
    if any(re.fullmatch(own_choice, each) for each in given):
        return arguments
    return [f"--numprocesses={min(os.cpu_count() or 1, MOST_TEST_PROCESSES)}", "--dist=worksteal", *arguments]


def say(text: str) -> None:
    """On stderr, so that `python start.py run ... --json` prints nothing but JSON."""
    print(text, file=sys.stderr, flush=True)


def make_environment() -> None:
    if PYTHON.exists() and any(PYTHON.parent.glob("pip*")):
        return
    say(f"Making a virtual environment in {VENV}")
    made = subprocess.run([sys.executable, "-m", "venv", "--clear", str(VENV)], capture_output=True, text=True)
    if made.returncode:
        remedy = " On Debian and Ubuntu, install python3-venv first." * (sys.platform == "linux")
        sys.exit(f"{made.stdout}{made.stderr}\nThat failed.{remedy}")


def mend_search_path() -> None:
    """Name this folder by a relative path. pip writes UTF-8, which an older Python on Windows dies of reading."""
    for each in VENV.glob("Lib/site-packages/*kernel_workbench.pth"):
        if not each.read_bytes().isascii():
            each.write_text(os.path.relpath(ROOT, each.parent) + "\n")


def install(extra: str) -> None:
    stamp, state = VENV / f"installed-{extra or 'base'}", fingerprint()
    if read(stamp) == state:
        return
    say("Installing the workbench. This happens once, and takes a minute or two.")
    succeeded, log = pip(extra, dict(os.environ))
    if not succeeded:
        sys.exit(f"{log[-2000:]}\nThe install failed. Mend the cause above, often the network, and run this again.")
    for each in {stamp, VENV / "installed-base"}:
        each.write_text(state)


def set_up_clang() -> None:
    """Fetch CUDA's headers, which pip does not install on macOS, since NVIDIA has wheels for other systems only."""
    stamp, state = VENV / "installed-clang", fingerprint()
    if read(stamp) != state:
        if subprocess.call([str(PYTHON), "-P", "-m", "workbench", "setup"], stdout=sys.stderr):
            sys.exit("The compiler could not be set up. Mend the cause above, often the network, and run this again.")
        stamp.write_text(state)


def install_pycuda() -> None:
    """A failure is remembered until the compilers change, so that it does not slow every start."""
    toolkit = find_toolkit()
    # PyCUDA looks for the headers beside the first nvcc on PATH, which may be a wrapper that has none.
    path = os.pathsep.join([*([str(toolkit / "bin")] if toolkit else []), os.environ.get("PATH", "")])
    stamp, log_file = VENV / "installed-gpu", VENV / "pycuda-failure.log"
    state = fingerprint(*(shutil.which(tool, path=path) for tool in ("nvcc", "g++", "cl")))
    if read(stamp) == state:
        return
    if not toolkit:
        return  # the GPU needs only its driver, through cuda-bindings
    if not read(log_file).startswith(state):
        if not (log := missing_for_build(toolkit)):
            say("There is an NVIDIA driver, so PyCUDA is being built. This takes a few minutes.")
            succeeded, log = pip("gpu", {**os.environ, "PATH": path})
            if succeeded:
                stamp.write_text(state)
                return
        log_file.write_text(f"{state}\n{log}", encoding="utf-8")
    cause, remedy = explain_pycuda_failure(read(log_file))
    say(f"PyCUDA is not installed: {cause}. {remedy}")
    say(f"The build's log is {log_file}; delete it to try again. Meanwhile the GPU runs through cuda-bindings.")


def find_toolkit() -> Path | None:
    nvcc = shutil.which("nvcc")
    named = [os.environ.get(name) for name in ("CUDA_ROOT", "CUDA_HOME", "CUDA_PATH")]
    places = map(Path, filter(None, [nvcc and Path(nvcc).resolve().parent.parent, *named, "/usr/local/cuda"]))
    return next((place for place in places if (place / "include" / "cuda.h").exists()), None)


def missing_for_build(toolkit: Path | None) -> str:
    """The compiler's complaint about a missing header, in a second instead of minutes into the build."""
    if sys.platform == "win32":
        return ""
    folders = [sysconfig.get_path("include"), *([toolkit / "include"] if toolkit else [])]
    compiler = shlex.split(os.environ.get("CXX") or "g++")
    try:
        tried = subprocess.run(
            [*compiler, "-E", "-xc++", *(f"-I{folder}" for folder in folders), "-"],
            input="#include <cuda.h>\n#include <curand.h>\n#include <Python.h>\n",
            capture_output=True,
            text=True,
            env={**os.environ, "LC_ALL": "C"},
        )
    except OSError as error:
        return str(error)
    return tried.stderr if "No such file" in tried.stderr else ""


def explain_pycuda_failure(log: str) -> tuple[str, str]:
    for pattern, cause, remedy in PYCUDA_FAILURES:
        if re.search(pattern, log):
            return cause, remedy
    return "its build failed", "It needs the CUDA toolkit, a C++ compiler and Python's headers."


def pip(extra: str, environment: dict[str, str]) -> tuple[bool, str]:
    target = f".[{extra}]" if extra else "."
    command = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check", "--editable", target]
    lines, started = [], time.monotonic()
    with subprocess.Popen(
        command,
        cwd=ROOT,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            lines.append(line)
            if re.match(r"Collecting |Installing collected|Building wheels", line):
                status = f"  {time.monotonic() - started:3.0f} s  {line.split(' (from')[0].strip()[:60]}"
                print(f"{status:72}", end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr, flush=True)
    say(f"{f'  Finished after {time.monotonic() - started:.0f} s.':72}")
    mend_search_path()
    return process.returncode == 0, "".join(lines)


def fingerprint(*facts: object) -> str:
    """Changes when an install is due again: new requirements, or a moved checkout."""
    return hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + repr((ROOT, facts)).encode()).hexdigest()


def read(path: Path) -> str:
    with contextlib.suppress(FileNotFoundError):
        return path.read_text(encoding="utf-8")
    return ""


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
