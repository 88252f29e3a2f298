"""JupyterHub for a class on one Linux server. Run it as root, from this file's folder: see docs/hub.md."""

import contextlib
import os
import pwd
import sys
from pathlib import Path
from typing import Any

from traitlets.config import Config

c: Config = get_config()  # type: ignore[name-defined]  # noqa: F821
HERE = Path(__file__).resolve().parent
IDLE_SECONDS = 3600
FIRST_PERSONAL_UID = 1000


def read_roster(path: Path) -> set[str]:
    if not path.is_file() or not (names := set(path.read_text(encoding="utf-8-sig").split())):
        sys.exit(f"List the class's Unix accounts in {path}, one a line.")
    for name in sorted(names):
        if name != name.lower():
            sys.exit(f"{path} lists {name!r}, but JupyterHub needs names in lower case.")
        try:
            if pwd.getpwnam(name).pw_uid < FIRST_PERSONAL_UID:
                sys.exit(f"{path} lists {name!r}, which is a system account.")
        except KeyError:
            sys.exit(f"{path} lists {name!r}, which has no account on this server.")
    return names


def refuse_former_students(spawner: Any) -> None:
    """A cookie or a token outlasts its owner's line in the roster."""
    if spawner.user.name not in ROSTER:
        raise PermissionError(f"{spawner.user.name} is no longer on the roster.")


# Who may log in: those on the roster, with their Unix passwords. Nobody is an administrator.
ROSTER = read_roster(HERE / "roster.txt")
c.JupyterHub.authenticator_class = "pam"
c.Authenticator.allowed_users = ROSTER
c.Authenticator.allow_existing_users = False
c.Spawner.pre_spawn_hook = refuse_former_students

# Passwords cross the network only under TLS.
certificate, key = HERE / "fullchain.pem", HERE / "privkey.pem"
if certificate.exists() != key.exists():
    sys.exit(f"TLS needs both {certificate} and {key}.")
if certificate.exists():
    c.JupyterHub.ssl_cert, c.JupyterHub.ssl_key = str(certificate), str(key)
    c.JupyterHub.ip, c.JupyterHub.port = "", 443
else:
    c.JupyterHub.ip, c.JupyterHub.port = "127.0.0.1", 8000
os.environ.setdefault("NODE_PATH", "/usr/share/nodejs")  # lets any build of Node.js run Debian's proxy

# This runs as the student, so root never writes in a home. If the copy fails, as on a full disk, the server starts.
START = """
mkdir -p -m 700 "$HOME/lessons"
"$0" -P -m workbench copy "$HOME/lessons"
export JUPYTER_RUNTIME_DIR="$HOME/.jupyter-run"
exec "$0" -P -m jupyterhub.singleuser "$@"
"""
c.JupyterHub.spawner_class = "localprocess"
c.Spawner.cmd = ["/bin/sh", "-c", START, sys.executable]
c.Spawner.notebook_dir = "~/lessons"
c.Spawner.default_url = "/lab"
c.Spawner.args = [
    "--KernelManager.transport=ipc",  # any account could read a notebook's output from a TCP port
    "--LabApp.extension_manager=readonly",
    "--TemplateExporter.filters=clean_html=workbench.ui.pages.export.clean_html",
]
c.Spawner.http_timeout = 120  # a whole class starts at once

# Root makes the folder of locks, so that no student owns it.
locks = Path(os.environ.get("WORKBENCH_LOCKS") or "/tmp/kernel-workbench-locks")
with contextlib.suppress(FileExistsError):
    locks.mkdir(parents=True)
    locks.chmod(0o1777)
c.Spawner.environment = {
    "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    "WORKBENCH_LOCKS": str(locks),
    **{name: os.environ[name] for name in ("WORKBENCH_EXERCISES", "CUDA_VISIBLE_DEVICES") if name in os.environ},
}

c.JupyterHub.services = [
    {"name": "culler", "command": [sys.executable, "-m", "jupyterhub_idle_culler", f"--timeout={IDLE_SECONDS}"]}
]
c.JupyterHub.load_roles = [
    {
        "name": "culler",
        "services": ["culler"],
        "scopes": ["list:users", "read:users:activity", "read:servers", "delete:servers"],
    }
]
