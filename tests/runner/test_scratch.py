import subprocess
import sys
import tempfile

import psutil

from workbench.system.scratch import ScratchFolder, remove_abandoned

OWNER = "from workbench.system.scratch import *; folder = ScratchFolder(); print(folder.path.name, flush=True); input()"


def test_only_a_dead_owners_folder_is_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (unrelated := tmp_path / "workbench-notes").mkdir()
    own = ScratchFolder()
    with subprocess.Popen(
        [sys.executable, "-c", OWNER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as owner:
        theirs = tmp_path / owner.stdout.readline().strip()
        remove_abandoned.__wrapped__()
        assert set(tmp_path.iterdir()) == {unrelated, own.path, theirs}
        family = psutil.Process(owner.pid).children()  # on Windows, a virtual environment's Python has a launcher
        owner.kill()
    psutil.wait_procs(family, timeout=30)
    remove_abandoned.__wrapped__()
    assert set(tmp_path.iterdir()) == {unrelated, own.path}
    own.remove()
