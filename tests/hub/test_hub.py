import ast
import json
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import requests
import websocket

from workbench.system.folders import NOTEBOOKS

pytestmark = pytest.mark.hub
FIRST_LESSON = min(NOTEBOOKS.glob("*.ipynb")).name


class Browser:
    """Logs in by the form and keeps the cookies, as a student's browser does."""

    def __init__(self, hub, name, password=None):
        self.hub, self.name, self.server = hub, name, f"{hub.url}/user/{name}"
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.get(f"{hub.url}/hub/login")
        form = {"username": name, "password": password or hub.passwords[name], "_xsrf": self.xsrf("/hub/")}
        self.login = self.session.post(f"{hub.url}/hub/login", form, allow_redirects=False)

    def xsrf(self, path):
        return self.session.cookies.get("_xsrf", path=path)

    def api(self, method, path, **options):
        headers = {"X-XSRFToken": self.xsrf(f"/user/{self.name}/")}
        response = self.session.request(method, f"{self.server}/api/{path}", headers=headers, **options)
        response.raise_for_status()
        return response.json()

    def open_lab(self):
        self.session.get(f"{self.hub.url}/hub/spawn")
        deadline = time.monotonic() + 90
        while not (page := self.session.get(f"{self.server}/lab")).url.startswith(f"{self.server}/lab"):
            assert time.monotonic() < deadline, page.text
            time.sleep(0.2)
        assert "<title>JupyterLab</title>" in page.text

    def stop_server(self):
        self.session.get(f"{self.hub.url}/hub/home")
        headers = {"X-XSRFToken": self.xsrf("/hub/")}
        address = f"{self.hub.url}/hub/api/users/{self.name}"
        self.session.delete(f"{address}/server", headers=headers).raise_for_status()
        deadline = time.monotonic() + 90
        while self.session.get(address, headers=headers).json()["servers"]:
            assert time.monotonic() < deadline
            time.sleep(0.2)

    def evaluate(self, code):
        """The value of a cell's last line."""
        kernel = (self.api("GET", "kernels") or [self.api("POST", "kernels", json={"path": ""})])[0]
        address = f"{self.server}/api/kernels/{kernel['id']}/channels"
        cookie = self.session.prepare_request(requests.Request("GET", address)).headers["Cookie"]
        channel = websocket.create_connection(
            address.replace("http", "ws", 1), cookie=cookie, timeout=90, http_no_proxy=["127.0.0.1"]
        )
        header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "session": "test", "version": "5.3"}
        request = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
        channel.send(json.dumps(request | {"content": {"code": code, "silent": False}}))
        while (message := json.loads(channel.recv()))["msg_type"] != "execute_result":
            assert message["msg_type"] != "error", "\n".join(message["content"]["traceback"])
        channel.close()
        return ast.literal_eval(message["content"]["data"]["text/plain"])


def at_once(action, items):
    with ThreadPoolExecutor() as threads:
        return list(threads.map(action, items))


@pytest.fixture(scope="module")
def students(hub):
    browsers = [Browser(hub, name) for name in hub.students]
    assert [each.login.status_code for each in browsers] == [302, 302]
    at_once(Browser.open_lab, browsers)
    return browsers


def test_each_student_runs_kernels_under_their_own_account(students):
    cell = """
import os, workbench as wb
runs = [wb.run("linear", "packed", inputs=inputs, outputs=8, device="cpu") for inputs in (788, 785)]
[run.status for run in runs], os.getuid(), os.getcwd()
"""
    assert at_once(lambda each: each.evaluate(cell), students) == [
        (["passed", "failed"], 59001, "/tmp/home/ada/lessons"),
        (["passed", "failed"], 59002, "/tmp/home/ben/lessons"),
    ]


def test_students_share_one_folder_of_locks_and_the_exercises(hub, students):
    cell = "import os; os.environ['WORKBENCH_LOCKS'], os.environ['WORKBENCH_EXERCISES']"
    assert {each.evaluate(cell) for each in students} == {("/tmp/kernel-workbench-locks", "/tmp/exercises")}
    status = (hub.folder / "kernel-workbench-locks").stat()
    assert (status.st_uid, status.st_mode & 0o7777) == (0, 0o1777)


def test_one_account_waits_for_anothers_turn(students):
    ada, ben = students
    turn = "from workbench.system.locks import turn_at; turn = turn_at('card', lambda seconds: open('waiting', 'w'))"
    assert ada.evaluate(f"{turn}; turn.__enter__()") == 0
    with ThreadPoolExecutor() as threads:
        waited = threads.submit(ben.evaluate, f"{turn}; str(turn.__enter__())")
        while not (waited.done() or (ben.hub.lessons(ben.name) / "waiting").exists()):
            time.sleep(0.05)
        assert not waited.done(), waited.result()
        ada.api("POST", f"kernels/{ada.api('GET', 'kernels')[0]['id']}/restart")
        assert float(waited.result()) > 0


def test_neither_student_reaches_the_other(students):
    for student, other in (students, reversed(students)):
        assert student.session.get(f"{student.server}/files/{FIRST_LESSON}").status_code == 200
        for path in ("lab", f"files/{FIRST_LESSON}", "api/contents"):
            assert student.session.get(f"{other.server}/{path}").status_code == 403
        paths = [f"/tmp/home/{each.name}/lessons/{FIRST_LESSON}" for each in (student, other)]
        assert student.evaluate(f"import os; [os.access(path, os.R_OK) for path in {paths}]") == [True, False]


def test_login_needs_the_password_and_a_place_on_the_roster(hub):
    assert Browser(hub, hub.students[0], "mistyped").login.status_code == 403
    assert Browser(hub, hub.visitor).login.status_code == 403
    assert f"User '{hub.visitor}' not allowed" in (hub.folder / "log").read_text()


def test_only_loopback_listens_and_notebooks_open_no_channel_on_it(hub, students):
    for student in students:
        assert student.evaluate("import ipykernel; ipykernel.get_connection_info(unpack=True)['transport']") == "ipc"
    processes = psutil.Process(hub.pid).children(recursive=True)
    listening = [each for process in processes for each in process.net_connections() if each.status == "LISTEN"]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    assert any("jupyterhub_idle_culler" in process.cmdline() for process in processes)


def test_a_new_server_keeps_edits_and_restores_deleted_lessons(hub, students):
    ada, ben = students
    lessons = sorted(each.name for each in NOTEBOOKS.glob("*.ipynb"))
    ada.api("PUT", f"contents/{lessons[0]}", json={"type": "file", "format": "text", "content": "my notes"})
    (hub.lessons(ada.name) / lessons[1]).unlink()
    ada.stop_server()
    ada.open_lab()
    assert (hub.lessons(ada.name) / lessons[0]).read_text() == "my notes"
    assert (hub.lessons(ben.name) / lessons[0]).read_text() == (
        hub.folder / "source/notebooks" / lessons[0]
    ).read_text()
    for student in students:
        assert set(lessons) <= {each["name"] for each in student.api("GET", "contents")["content"]}
