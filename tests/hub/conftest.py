"""The shipped hub, with real passwords and real user ids, on a machine that it leaves as it was.

It runs in mount and process namespaces of its own. There, /tmp is the test's folder and /etc/passwd, group and shadow
are files in it, so the accounts exist for the hub alone and every process ends with it.
"""

import contextlib
import importlib.util
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import ROOT

STUDENTS, VISITOR = ("ada", "ben"), "visitor"
ENTER = """
for part in lib share etc; do mkdir -p "venv/$part"; mount --bind -o ro "$0/$part" "venv/$part"; done
for file in passwd group shadow; do mount --bind "$file" "/etc/$file"; done
mount --rbind . /tmp
cd /tmp/hub
exec /tmp/venv/bin/python -m jupyterhub "$@"
"""


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def jupyterhub_installed():
    need(all(map(importlib.util.find_spec, ("jupyterhub", "jupyterhub_idle_culler"))), "the extra `hub`")


@dataclass
class Hub:
    folder: Path
    url: str
    pid: int
    passwords: dict
    students = STUDENTS
    visitor = VISITOR

    def lessons(self, name):
        return self.folder / "home" / name / "lessons"


def python_for_everyone():
    """This Python, or the system's of the same version where this one is in a private home."""
    for python in (Path(sys.executable).resolve(), Path("/usr/bin/python{}.{}".format(*sys.version_info))):
        if python.exists() and all(folder.stat().st_mode & 0o001 for folder in python.parents):
            return python
    return None


def write_accounts(folder, passwords):
    tables = {"passwd": ["root:x:0:0::/tmp/hub:/bin/sh"], "group": ["root:x:0:"], "shadow": []}
    for uid, (name, password) in enumerate(passwords.items(), start=59001):
        hashed = subprocess.check_output(["openssl", "passwd", "-6", "-stdin"], input=password, text=True).strip()
        tables["passwd"].append(f"{name}:x:{uid}:{uid}::/tmp/home/{name}:/bin/sh")
        tables["group"].append(f"{name}:x:{uid}:")
        tables["shadow"].append(f"{name}:{hashed}:::::::")
        (folder / "home" / name).mkdir(parents=True)  # readable by all, as many systems make them
        os.chown(folder / "home" / name, uid, uid)
    for name, lines in tables.items():
        (folder / name).write_text("\n".join(lines) + "\n")


def install(folder, python):
    """Copies, since the checkout may be where other accounts cannot go."""
    folder.chmod(0o1777)
    subprocess.run([python, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    for part in ("workbench", "exercises", "kernels", "notebooks"):
        shutil.copytree(ROOT / part, folder / "source" / part)
    shutil.copytree(ROOT / "hub", folder / "hub", ignore=shutil.ignore_patterns("*.pem", "*.sqlite", "*_secret"))
    (folder / "hub").chmod(0o700)
    (folder / "hub" / "roster.txt").write_text("\n".join(STUDENTS))


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@pytest.fixture(scope="module")
def hub(tmp_path_factory, jupyterhub_installed):
    unshare = ["unshare", "--mount", "--propagation=private", "--pid", "--kill-child", "--mount-proc"]
    need(sys.platform == "linux" and os.geteuid() == 0, "root, on Linux")
    for program in ("configurable-http-proxy", "openssl", "unshare"):
        need(shutil.which(program), f"{program} on the PATH")
    need(subprocess.run([*unshare, "true"]).returncode == 0, "the right to make namespaces")
    need(python := python_for_everyone(), "a Python of this version that every account can run")

    folder = tmp_path_factory.mktemp("hub")
    passwords = {name: secrets.token_hex() for name in (*STUDENTS, VISITOR)}
    install(folder, python)
    write_accounts(folder, passwords)
    public, private, proxy = free_ports(3)
    ports = [f"--port={public}", f"--JupyterHub.hub_port={private}"]
    ports.append(f"--ConfigurableHTTPProxy.api_url=http://127.0.0.1:{proxy}")
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": "/tmp/source", "WORKBENCH_EXERCISES": "/tmp/exercises"}
    (folder / "exercises").mkdir()
    log = folder / "log"
    with log.open("w") as output:
        command = [*unshare, "sh", "-ec", ENTER, sys.prefix, *ports]
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 90
        while "JupyterHub is now running" not in log.read_text():
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield Hub(folder, f"http://127.0.0.1:{public}", process.pid, passwords)
    finally:
        process.kill()
        process.wait()
        print(log.read_text())
