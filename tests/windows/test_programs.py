import json
import subprocess
import sys
import threading

import psutil
import pytest
from support import ROOT

import workbench as wb
from workbench.programs.build.building import Source
from workbench.programs.options import Options
from workbench.programs.process import Terminal
from workbench.programs.running import run_program
from workbench.programs.session.session import Settings
from workbench.system.progress import ProgressMonitor, Stopped


def placed(run):
    return [(each.kind, each.line) for each in run.findings]


def test_a_program_with_its_arguments_input_files_and_mistakes(tmp_path):
    (tmp_path / "größe.cuh").write_bytes(b"template <class T> __global__ void set(T* x) { *x = 6; }\r\n")
    source = r"""#include "größe.cuh"
    int main(int, char** argv) {
      int n, *d, *m, *h = (int*)malloc(4); scanf("%d", &n);
      cudaMalloc(&d, 8); cudaMemset(d, 0, 8); set<<<1, 1>>>(d);
      cudaMemcpy(h, d, 8, cudaMemcpyDeviceToHost);
      cudaMallocManaged(&m, 4); set<<<1, 1>>>(m);
      printf("%d %d é\n", n, *m);
      FILE* file = fopen(argv[1], "w"); fputs("written", file); fclose(file);
      return *d;
    }"""
    (tmp_path / "aux-李.cu").write_text(source, "utf-8", newline="\r\n")
    command = [sys.executable, "-m", "workbench", "exec", "aux-李.cu", "--json", "--", "José 李.txt"]
    done = subprocess.run(command, cwd=tmp_path, input=b"12\r\n", capture_output=True)
    report = json.loads(done.stdout or pytest.fail(ascii(done.stderr)))
    found = [(each["kind"], each["line"], each["file"]) for each in report["findings"]]
    assert found == [("out-of-bounds", 5, "aux-李.cu"), ("race", 7, "aux-李.cu"), ("out-of-bounds", 9, "aux-李.cu")]
    assert (report["stdout"], done.returncode) == ("12 6 é\n", 139)
    assert (tmp_path / "José 李.txt").read_text() == "written"


@pytest.mark.parametrize(
    ("line", "kind", "words"),
    [
        ("for (volatile int i;;) i = 0;", "timeout", "no CUDA call"),
        ("int* p = (int*)malloc(4); free(p); free(p);", "crash", "freed before"),
        ("return missing;", "compile", "missing"),
        ("volatile char large[1 << 24]; large[0] = 1;", "crash", "out of stack"),
        ("volatile int zero = 0; return 7 / zero;", "crash", "by zero"),
        ("throw 1;", "crash", "aborted"),
    ],
)
def test_host_code_is_stopped_at_its_line(tmp_path, line, kind, words):
    (tmp_path / "main.cpp").write_text(f"#include <stdlib.h>\nint work() {{ {line} }}\nint main() {{ work(); }}")
    run = wb.execute(tmp_path / "main.cpp", device="cpu", timeout=1 if kind == "timeout" else None, quiet=True)
    assert placed(run) == [(kind, 2)]
    assert (words in run.findings[0].message, run.findings[0].file) == (True, str(tmp_path / "main.cpp"))


@pytest.mark.parametrize("name", ["pycuda_plain.py", "thrust_vectors.cu"])
def test_it_prints_what_it_did_on_a_card(name):
    run = wb.execute(ROOT / "tests/programs/cases" / name, device="cpu", quiet=True)
    recorded = json.loads((ROOT / "tests/programs/recorded.json").read_bytes())[name]
    assert (run.findings, {"stdout": run.stdout, "exit_code": run.exit_code}) == ([], recorded)


def test_an_endless_script_is_stopped_at_its_line(tmp_path):
    (tmp_path / "a.py").write_text('print("é 李")\nwhile True: pass\n', "utf-8")
    run = wb.execute(tmp_path / "a.py", device="cpu", timeout=1, quiet=True)
    assert placed(run) == [("timeout", 2)]


def test_stop_ends_what_a_script_started(tmp_path):
    (script := tmp_path / "a.py").write_text(
        "import subprocess, sys\n"
        "subprocess.run([sys.executable, '-uc', 'import os, time; print(os.getpid()); time.sleep(600)'])"
    )
    monitor, started = ProgressMonitor(stop=threading.Event()), []

    def show(text):
        started.extend(psutil.Process(int(each)) for each in text.split())
        monitor.stop.set()

    with pytest.raises(Stopped):
        run_program([Source(str(script), "", tmp_path)], Options(), [], "cpu", Terminal(show), Settings(), monitor)
    assert [len(each) for each in psutil.wait_procs(started, timeout=20)] == [1, 0]
