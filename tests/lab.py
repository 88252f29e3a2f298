"""A real JupyterLab, started by the `workbench` command, and a real Chromium to use it."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from workbench.system.folders import NOTEBOOKS

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
# Python hears of a click late, as over a network, so a test that forgets to wait for its answer fails every time.
LATENCY = """{
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (data) { setTimeout(() => send.call(this, data), 150); };
}"""


@contextlib.contextmanager
def jupyterlab(folder, theme="JupyterLab Light"):
    """Serves copies of the notebooks, and yields the server's own description of itself."""
    shutil.copytree(NOTEBOOKS, folder / "notebooks")
    settings = {
        "apputils-extension/notification": {"fetchNews": "false"},
        "apputils-extension/themes": {"theme": theme},
    }
    for name, values in settings.items():
        path = folder / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    environment = os.environ | {
        "JUPYTER_RUNTIME_DIR": str(folder / "runtime"),
        "JUPYTER_CONFIG_DIR": str(folder / "config"),
        "JUPYTERLAB_SETTINGS_DIR": str(folder / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(folder / "workspaces"),
    }
    options = ["--no-browser", f"--ServerApp.root_dir={folder / 'notebooks'}", "--LabApp.extension_manager=readonly"]
    with serving([sys.executable, "-m", "workbench", *options], environment, folder / "log") as about:
        yield about


@contextlib.contextmanager
def serving(command, environment, log, folder=None):
    """Jupyter chooses its port and announces it before it listens, so servers that start together need their own."""
    with log.open("wb") as file:
        server = subprocess.Popen([*command, "--port=0"], cwd=folder, env=environment, stdout=file, stderr=file)
    try:
        deadline, runtime = time.monotonic() + 120, Path(environment["JUPYTER_RUNTIME_DIR"])
        while "is running at" not in (said := log.read_text(errors="replace")) or not is_up(runtime):
            assert server.poll() is None, said
            assert time.monotonic() < deadline, said
            time.sleep(0.1)
        yield newest_in(runtime)
    finally:
        server.terminate()
        try:
            server.wait(timeout=60)
        finally:
            server.kill()


def newest_in(runtime):
    return json.loads(max(runtime.glob("jpserver-*.json"), key=os.path.getmtime).read_bytes())


def is_up(runtime):
    with contextlib.suppress(ValueError):  # its file may not be written yet
        return listens(newest_in(runtime))
    return False


def listens(about):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", about["port"])) == 0


@contextlib.contextmanager
def browser_page(**options):
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=executable, args=arguments)
        page = browser.new_page(**{"viewport": {"width": 1280, "height": 1100}} | options)
        page.set_default_timeout(90_000)
        page.add_init_script(LATENCY)
        yield page
        browser.close()


def open_first_notebook(page, server):
    page.goto(f"{server['url']}?token={server['token']}")
    run_first_cell(page)


def run_first_cell(page):
    page.get_by_text("| Idle").wait_for()
    page.locator(".jp-CodeCell .cm-content").first.click()
    page.keyboard.press("Control+Enter")
    page.locator(".kw-input").wait_for()


def press(page, label):
    page.locator(".kw-panel").get_by_role("button", name=label, exact=True).click()


def field(page, label):
    return page.locator(".kw-panel").get_by_label(label, exact=True)
