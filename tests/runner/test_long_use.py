import os
import signal
import subprocess
import sys
import tempfile
import time

import numpy as np
import psutil
import pytest
from jupyter_client.manager import start_new_kernel
from long_use import VERDICTS, holdings, workers_of, wrong_verdicts
from support import SMALL, edited, runaway, type_source

import workbench as wb
from workbench.core.result import verdict_of
from workbench.ui.drafts import load_draft, save_draft
from workbench.ui.pages.tuning import tuning_page
from workbench.ui.panels.explorer import network_page


@pytest.mark.slow
def test_mixed_jobs_leave_nothing_behind(device, tmp_path, monkeypatch):
    assert not wrong_verdicts(device, len(VERDICTS))
    before = holdings(device)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert not wrong_verdicts(device, 2 * len(VERDICTS))
    after = holdings(device)
    assert after["workers"] == 0
    assert after["file handles"] <= before["file handles"]
    assert not list(tmp_path.glob("workbench-*"))


@pytest.mark.parametrize("index", [0, -1], ids=["passes", "faults"])
@pytest.mark.slow
def test_a_worker_lets_go_of_a_finished_jobs_arrays(index):
    def held_after(array):
        for each in (array, array[:1]):  # a worker tidies up after it has answered, and before its next job
            source = f"__global__ void k(float* x) {{ x[{index}] = 2; }}"
            assert wb.launch(source, grid=1, block=1, args=[each], device="cpu").ok == (index == 0)
        return sum(each.memory_info().rss for each in workers_of(psutil.Process()))

    holdings("cpu")
    large = np.ones(40_000_000, np.float32)
    before = held_after(large[:1])
    for _ in range(3):
        assert held_after(large) - before < large.nbytes


@pytest.mark.parametrize("how", ["restart", "kill"])
@pytest.mark.slow
def test_a_notebooks_kernel_takes_its_workers_with_it(device, how):
    manager, client = start_new_kernel()
    try:
        options = {"source": runaway(device), "device": device, **SMALL}
        client.execute(f"import workbench as wb; wb.run('linear', 'naive', **{options})")
        kernel, deadline = psutil.Process(manager.provisioner.pid), time.monotonic() + 60
        while len(workers := workers_of(kernel)) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        manager.restart_kernel() if how == "restart" else kernel.kill()
        while any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in workers):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_crash_and_a_stop_in_one_panel_leave_another_alone(device):
    stuck, crashing = (
        wb.panel("linear", "naive", source=runaway(device), device=device, **SMALL),
        wb.panel("linear", "packed", device=device, **SMALL | {"inputs": 21}),
    )
    sound = wb.panel("linear", "tiled", device=device, **SMALL)
    for each in (stuck, crashing, sound):
        each.run()
    stuck._stop()
    assert (stuck.wait(), verdict_of(crashing.wait()), verdict_of(sound.wait())) == (None, "misaligned", "passed")


@pytest.mark.slow
def test_two_notebooks_fill_one_cache_at_once(device, tmp_path):
    script = f"""
import workbench as wb
tuning = wb.tune("linear", ["naive", "tiled", "packed"], batch=2, inputs=18, outputs=5, device={device!r})
crashed = [(row["variant"], row["pack_size"]) for row in tuning.rows if row["verdict"] == "crashed"]
print(sorted(crashed), tuning.notes)"""
    options = {"env": os.environ | {"WORKBENCH_CACHE": str(tmp_path)}, "stdout": subprocess.PIPE, "text": True}
    notebooks = [subprocess.Popen([sys.executable, "-c", script], **options) for _ in range(2)]
    assert [each.communicate()[0] for each in notebooks] == ["[('packed', 4), ('packed', 8)] []\n"] * 2


@pytest.fixture
def full_disk():
    """Writes beyond 200 bytes fail, as they would on a disk that fills up part of the way through."""
    resource = pytest.importorskip("resource")
    usual, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)

    def attempt(action):
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, usual[1]))
        try:
            action()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)

    yield attempt
    signal.signal(signal.SIGXFSZ, handler)


def test_a_full_disk_keeps_the_previous_draft_and_answer(full_disk, tmp_path):
    panel, exercise = wb.panel("linear", "naive", device="cpu"), wb.exercise("vector_add", folder=tmp_path)
    type_source(panel, "// before")
    exercise._edited("", "// before")
    full_disk(lambda: type_source(panel, edited("naive", "sum + float(b", "float(b")))
    full_disk(lambda: exercise._edited("", "// after\n" * 100))
    assert load_draft("linear/naive.cu") == (tmp_path / "vector_add.cu").read_text() == "// before"
    assert "could not be saved" in panel._source.problem.value
    assert "could not be saved" in exercise._problem.value


def test_a_kill_in_mid_save_leaves_a_whole_draft():
    script = """
import itertools
from workbench.ui.drafts import save_draft
for letter in itertools.cycle("ab"):
    save_draft("linear/naive.cu", letter * 500_000)
    print(flush=True)"""
    save_draft("linear/naive.cu", "a" * 500_000)
    for attempt in range(4):
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as saver:
            saver.stdout.readline()
            time.sleep(0.001 * attempt)
            saver.kill()
        assert load_draft("linear/naive.cu") in ("a" * 500_000, "b" * 500_000)


def test_a_kernels_and_a_compilers_text_stays_text(device, tmp_path):
    hostile = "<img src=x onerror=alert(1)>"
    printing = edited(
        "naive", "sum + float(b[output]);", f'sum + float(b[output]); if (!output) printf("{hostile}"); // {hostile}'
    )
    pages = []
    for source in (
        printing,
        f"#error {hostile}\n{printing}",
        printing.replace("printf(", f'assert(!"{hostile}"), printf('),
    ):
        panel = wb.panel("linear", "naive", source=source, tab="source", device=device, **SMALL)
        panel.run().wait()
        layer = wb.Linear(2, 2, "naive", source=source)
        report = wb.Sequential(layer, device=device).forward([[1, 2]])
        pages += [panel._explorer._html + panel._line.value + panel._progress.value, network_page(report)]
    pages.append(tuning_page(wb.tune("linear", [], sources={hostile: f"#error {hostile}"}, device=device, **SMALL)))
    assert not any(hostile in page for page in pages)
    assert sum("&lt;img src=x" in page for page in pages) >= len(pages) - 1
