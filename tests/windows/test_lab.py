import json
import os
import re
import subprocess
import sys
import threading
import time
import urllib.request

import pytest
from lab import listens
from support import ROOT


def test_start_py_serves_the_first_lesson_and_its_panels_code(tmp_path):
    command = [sys.executable, ROOT / "start.py", "--no-browser", "--port=0"]
    environment = os.environ | dict.fromkeys(("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR"), str(tmp_path))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=environment, errors="replace", **pipes) as server:
        said = ""
        while not (address := re.search(r"(http://127\.0\.0\.1:[1-9]\d*)/(\S*)\?token=(\w+)", said)):
            said += server.stdout.readline() or pytest.fail(said)
        origin, first, token = address.groups()
        threading.Thread(target=server.stdout.read, daemon=True).start()  # a full pipe would stop the server
        deadline = time.monotonic() + 120
        while not listens({"port": int(origin.rpartition(":")[2])}):  # Jupyter announces its port before it listens
            assert server.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.1)

        def get(path, body=None):
            request = urllib.request.Request(f"{origin}/{path}", body, {"Authorization": f"token {token}"})
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120).read()

        try:
            assert b"anywidget" in get(first)
            assert json.loads(get(first.replace("lab/tree", "api/contents")))["content"]["cells"]
        finally:
            get("api/shutdown", b"")
            server.wait(timeout=120)
    assert server.returncode == 0
