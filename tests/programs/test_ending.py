"""However a program ends, it leaves no process and no file."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

pytestmark = pytest.mark.slow

ENDLESS = {
    "a.cu": '#include <unistd.h>\nint main() {\n  fork(); puts("up");\n  for (volatile int i;;) i = 0;\n}',
    "a.py": 'import pycuda.autoinit\nprint("up")\n\nwhile True: pass\n',
}
TALKATIVE = {"a.cu": 'int main() { for (;;) puts("more and more"); }', "a.py": 'while True: print("more" * 99)'}


@pytest.fixture
def start(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()

    def started(name, text, *options):
        (tmp_path / name).write_text(text)
        command = [sys.executable, "-m", "workbench", "exec", tmp_path / name, "--device", "cpu", *options]
        environment = os.environ | {"TMPDIR": str(scratch)}
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=environment, text=True)

    def is_left(process):
        try:
            return process.environ().get("TMPDIR") == str(scratch)
        except psutil.Error:
            return False

    yield started
    assert not psutil.wait_procs(list(filter(is_left, psutil.process_iter())), timeout=20)[1]
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("name", ENDLESS)
def test_an_endless_main_is_stopped_at_its_line(start, name):
    with start(name, ENDLESS[name], "--json", "--timeout", "1") as process:
        report = json.load(process.stdout)
    assert [(each["kind"], each["line"]) for each in report["findings"]] == [("timeout", 4)]
    assert (report["exit_code"], process.returncode) == (None, 1)


@pytest.mark.parametrize("name", TALKATIVE)
def test_endless_output_is_cut_off_at_the_limit(start, name):
    with start(name, TALKATIVE[name], "--json", "--limit", "output_bytes=50000") as process:
        report = json.load(process.stdout)
    assert (len(report["stdout"]), report["exit_code"]) == (50_000, None)
    assert ["output_bytes" in each["message"] for each in report["findings"]] == [True]


@pytest.mark.parametrize("name", ENDLESS)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_output_comes_as_it_is_printed_and_stop_ends_everything(start, name, number):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would its child
    with start(name, ENDLESS[name]) as process:
        assert process.stdout.readline() == "up\n"
        process.send_signal(number)
    assert process.returncode == 130
