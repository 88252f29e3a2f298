import pwd
import shutil
from types import SimpleNamespace

import pytest
from support import ROOT
from traitlets.config.loader import PyFileConfigLoader

pytestmark = [pytest.mark.hub, pytest.mark.usefixtures("jupyterhub_installed")]


@pytest.fixture
def configure(tmp_path, monkeypatch):
    accounts = {"root": SimpleNamespace(pw_uid=0), "ada": SimpleNamespace(pw_uid=1000)}
    monkeypatch.setattr(pwd, "getpwnam", accounts.__getitem__)
    monkeypatch.setenv("WORKBENCH_LOCKS", str(tmp_path / "locks"))
    monkeypatch.setenv("NODE_PATH", "")

    def load(roster, *files):
        if roster is not None:
            (tmp_path / "roster.txt").write_text(roster, encoding="utf-8")
        for name in files:
            (tmp_path / name).touch()
        return PyFileConfigLoader(shutil.copy(ROOT / "hub/jupyterhub_config.py", tmp_path)).load_config()

    return load


@pytest.mark.parametrize(
    ("roster", "cause"),
    [
        (None, "List the class"),
        ("\n", "List the class"),
        ("ada\nroot", "'root', which is a system account"),
        ("ada\nadda", "'adda', which has no account"),
        ("Ada", "lower case"),
    ],
)
def test_a_bad_roster_stops_the_hub(configure, roster, cause):
    with pytest.raises(SystemExit, match=cause):
        configure(roster)


def test_a_roster_may_come_from_a_spreadsheet(configure):
    assert configure("\ufeffada\r\n\r\n").Authenticator.allowed_users == {"ada"}


def test_the_hub_leaves_loopback_only_with_a_certificate_and_its_key(configure, tmp_path):
    assert configure("ada").JupyterHub.ip == "127.0.0.1"
    with pytest.raises(SystemExit, match="TLS needs both"):
        configure("ada", "fullchain.pem")
    hub = configure("ada", "privkey.pem").JupyterHub
    assert (hub.ip, hub.port, hub.ssl_key) == ("", 443, str(tmp_path / "privkey.pem"))


def test_a_student_taken_off_the_roster_gets_no_server(configure):
    hook = configure("ada").Spawner.pre_spawn_hook
    hook(SimpleNamespace(user=SimpleNamespace(name="ada")))
    with pytest.raises(PermissionError, match="ben is no longer on the roster"):
        hook(SimpleNamespace(user=SimpleNamespace(name="ben")))
