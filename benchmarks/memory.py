"""Memory per user, on Linux: `python benchmarks/memory.py [--users 4] [--device cpu]`.

Each user has a JupyterLab server and a notebook whose panel has crashed at 785 inputs and then run at 788. Without
JupyterLab a plain Python process stands in for the notebook, and without the widgets it has no panel.
"""

import argparse
import contextlib
import importlib.util
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

WITH_PANEL = """
import workbench as wb
for inputs, status in ((785, "failed"), (788, "passed")):
    panel = wb.panel("linear", "packed", inputs=inputs, device={device!r})
    assert (run := panel.run().wait()).status == status, run
"""
WITHOUT_PANEL = """
import workbench as wb
for inputs, status in ((785, "failed"), (788, "passed")):
    assert (run := wb.run("linear", "packed", inputs=inputs, device={device!r})).status == status, run
"""
SECONDS_FOR_SPARES_TO_START = 5
MIB = 1024


def installed(*modules: str) -> bool:
    return all(map(importlib.util.find_spec, modules))


def listens(port: int) -> bool:
    """Jupyter announces its address a moment before it does."""
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def plain_user(code: str, folder: Path, environment: dict[str, str]) -> Iterator[int]:
    command = [sys.executable, "-c", f"{code}\nprint('ready', flush=True)\nimport sys; sys.stdin.read()"]
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if process.stdout is None or b"ready\n" not in process.stdout:
            sys.exit("The user's runs failed.")
        yield process.pid


@contextlib.contextmanager
def notebook_user(code: str, folder: Path, environment: dict[str, str]) -> Iterator[int]:
    from jupyter_client.blocking.client import BlockingKernelClient

    places = {name: str(folder) for name in ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "IPYTHONDIR")}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", f"--ServerApp.root_dir={folder}"]
    log = folder / "log"
    with log.open("w") as output:
        command = [sys.executable, "-m", "jupyterlab", *options, "--LabApp.extension_manager=readonly"]
        server = subprocess.Popen(command, env=environment | places, stdout=output, stderr=output)
    try:
        while "is running at" not in log.read_text():
            if server.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.1)
        about = json.loads(next(folder.glob("jpserver-*.json")).read_text())
        while not listens(about["port"]) and server.poll() is None:
            time.sleep(0.1)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{about['url']}api/kernels?token={about['token']}", b"{}") as response:
            kernel = json.load(response)["id"]
        client = BlockingKernelClient()
        client.load_connection_file(str(folder / f"kernel-{kernel}.json"))
        client.start_channels(hb=False)  # on a busy machine, a late heartbeat would pass for a dead kernel
        client.wait_for_ready(timeout=60)
        reply = client.execute_interactive(code, timeout=300, output_hook=lambda message: None)["content"]
        client.stop_channels()
        if reply["status"] != "ok":
            sys.exit("\n".join(reply["traceback"]))
        yield server.pid
    finally:
        server.terminate()
        server.wait()


def family(pid: int) -> list[int]:
    """A process and its descendants."""
    children = defaultdict(list)
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            children[int(path.read_text().rpartition(")")[2].split()[1])].append(int(path.parent.name))
    found = [pid]
    for each in found:
        found.extend(children[each])
    return found


def role(pid: int) -> str:
    arguments = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
    if "workbench.runner.serve" in arguments:
        return f"{arguments[arguments.index('workbench.runner.serve') + 1]} workers"
    return "JupyterLab server" if "jupyterlab" in arguments else "notebook"


def kibibytes(pid: int, file: str, field: str) -> int:
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def mebibytes_on_cards() -> int:
    """The whole of every card, since a container hides which process holds what."""
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(int, subprocess.check_output(query, text=True).split()))


def show(pids: list[int], users: int) -> None:
    roles = defaultdict(list)
    for pid in pids:
        roles[role(pid)].append(pid)
    print(f"{'MiB per user':20}{'processes':>10}{'PSS':>8}{'RSS':>8}{'peak RSS':>10}")
    for name, members in (roles | {"in all": pids}).items():
        pss, rss, peak = (
            sum(kibibytes(pid, *source) for pid in members) / MIB / users
            for source in (("smaps", "Pss"), ("smaps", "Rss"), ("status", "VmHWM"))
        )
        print(f"{name:20}{len(members) / users:10.1f}{pss:8.0f}{rss:8.0f}{peak:10.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=4, help="how many at once; PSS divides shared pages among them")
    parser.add_argument("--device", choices=("cpu", "gpu"), default="gpu" if has_gpu() else "cpu")
    arguments = parser.parse_args()
    if arguments.users < 1:
        parser.error("--users must be at least 1")
    if arguments.device == "gpu" and not has_gpu():
        parser.error("--device gpu needs nvidia-smi")
    has_panel, has_lab = installed("anywidget", "matplotlib"), installed("jupyterlab")
    code = (WITH_PANEL if has_panel else WITHOUT_PANEL).format(device=arguments.device)
    print(f"{arguments.users} users on the {arguments.device}; JupyterLab: {has_lab}; panel: {has_panel}")
    before = mebibytes_on_cards() if arguments.device == "gpu" else None
    with tempfile.TemporaryDirectory() as homes, contextlib.ExitStack() as stack:
        users = []
        for _ in range(arguments.users):
            home = tempfile.mkdtemp(dir=homes)
            environment = os.environ | {"WORKBENCH_CACHE": f"{home}/cache", "WORKBENCH_DATA": f"{home}/data"}
            users.append(stack.enter_context((notebook_user if has_lab else plain_user)(code, Path(home), environment)))
        time.sleep(SECONDS_FOR_SPARES_TO_START)
        show([pid for user in users for pid in family(user)], arguments.users)
        if before is not None:
            each = (mebibytes_on_cards() - before) / arguments.users
            print(f"On the card: {each:.0f} MiB per user, if nothing else started or stopped on it meanwhile")


def has_gpu() -> bool:
    return shutil.which("nvidia-smi") is not None


if __name__ == "__main__":
    main()
