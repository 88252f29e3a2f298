import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest
from support import SMALL, errors, runaway

import workbench as wb
from workbench.ops.catalogue.linear import LINEAR
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values
from workbench.runner.execution import Options
from workbench.runner.pool import Pool
from workbench.runner.workspace import Workspace
from workbench.system.progress import Phase, ProgressMonitor, Stopped


def assert_next_run_passes(device):
    assert wb.run("linear", "naive", device=device, **SMALL).ok


def run_runaway(device, when_running):
    """Calls `when_running(monitor, workspace)` once the kernel has started."""
    called = threading.Event()

    def report(progress):
        if progress.phase is Phase.EXECUTING and not called.is_set():
            called.set()
            when_running(monitor, workspace)

    monitor = ProgressMonitor(report)
    with Workspace(device, monitor) as workspace:
        problem = Problem(LINEAR, checked_values(LINEAR, SMALL))
        return problem.run(workspace, problem.request("naive", device, runaway(device)), Options())


def test_a_runaway_kernel_times_out(device):
    run = wb.run("linear", "naive", source=runaway(device), device=device, timeout=0.5, **SMALL)
    assert [kind for kind, _ in errors(run)] == ["timeout"]
    assert_next_run_passes(device)


def test_the_emulator_names_the_loop_that_it_gave_up_in():
    problem = Problem(LINEAR, checked_values(LINEAR, SMALL))
    with Workspace("cpu") as workspace:
        run = problem.run(workspace, problem.request("naive", "cpu", runaway("cpu")), Options(effort=1e6))
    assert errors(run) == [("timeout", 3)]


def test_stop_costs_one_worker(device):
    with pytest.raises(Stopped):
        run_runaway(device, lambda monitor, _: monitor.stop.set())
    assert_next_run_passes(device)


def test_an_interrupt_costs_one_worker(device):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell ignores it in background jobs
    with pytest.raises(KeyboardInterrupt):
        run_runaway(device, lambda *_: signal.raise_signal(signal.SIGINT))
    assert_next_run_passes(device)


def test_a_worker_killed_from_outside_is_a_crash(device):
    run = run_runaway(device, lambda _, workspace: workspace._worker._process.kill())
    assert errors(run)[0] == ("crash", None)
    assert ("status 1." if sys.platform == "win32" else "signal 9") in run.findings[0].message
    assert_next_run_passes(device)


def test_kept_arrays_survive_the_loss_of_their_worker(device):
    problem = Problem(LINEAR, checked_values(LINEAR, SMALL))
    with Workspace(device) as workspace:
        assert problem.run(workspace, problem.request("naive", device), Options(), keep=True).ok
        workspace.replace_worker()
        assert problem.run(workspace, problem.request("tiled", device), Options()).ok


def test_idle_workers_are_released():
    pool = Pool("cpu", idle_seconds=0.2)
    worker = pool.take(ProgressMonitor())
    pool.give_back(worker)
    worker._process.wait(timeout=30)
    assert worker._process.status == 128 + 9


def test_workers_and_their_files_go_when_their_owner_is_killed(device, tmp_path):
    (tmp_path / "random.py").write_text("raise SystemExit('a student wrote this')")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    script = f"""
import sys, workbench as wb
print(wb.run("linear", "naive", device="{device}", **{SMALL}).status, "pycuda" in sys.modules, flush=True)
wb.run("linear", "naive", source={runaway(device)!r}, device="{device}", **{SMALL})"""
    environment = os.environ | {"TMPDIR": str(scratch)}
    tidy = "from workbench.system.scratch import remove_abandoned; remove_abandoned()"
    with subprocess.Popen(
        [sys.executable, "-P", "-c", script], cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True
    ) as owner:
        assert owner.stdout.readline() == "passed False\n"
        workers = psutil.Process(owner.pid).children(recursive=True)
        time.sleep(1)
        owner.kill()
    assert len(workers) >= 2
    deadline = time.monotonic() + 30
    while any(map(is_running, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    if sys.platform == "win32":  # there a worker cannot remove the folder that it is in, so the next notebook does
        subprocess.run([sys.executable, "-c", tidy], env=environment, check=True)
    assert not list(scratch.iterdir())


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_large_arrays_come_back_changed_and_the_callers_do_not(device):
    x = np.arange(1 << 19, dtype=np.float32)
    source = "__global__ void k(float* x, float by) { x[blockIdx.x * 256 + threadIdx.x] += by; }"
    run = wb.launch(source, grid=len(x) // 256, block=256, args=[x, 2], device=device)
    assert run.arrays[1] is None
    assert (run.arrays[0] == x + 2).all()
    assert x[0] == 0


@pytest.mark.usefixtures("no_gpu")
def test_asking_for_a_missing_gpu_never_falls_back():
    run = wb.run("linear", device="gpu", **SMALL)
    assert (run.status, run.device, run.outputs) == ("refused", "gpu", {})
    assert "workbench doctor" in run.reason
    assert wb.run("linear", **SMALL).device == "cpu"
