"""A mixture of good and ruinous jobs, and what they leave behind. The benchmark runs it at length."""

import gc
import random
import shutil
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from support import SMALL, edited, runaway

import workbench as wb
from workbench.core import result
from workbench.course.bugs.gallery import kinds_found
from workbench.course.bugs.in_programs import PROGRAM_BUGS, run_text
from workbench.ops.catalogue.linear import LINEAR
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values
from workbench.runner.execution import Options
from workbench.runner.pool import POOLS
from workbench.runner.workspace import Workspace
from workbench.system.progress import Phase, ProgressMonitor, Stopped

VERDICTS = {
    "good": "passed",
    "misaligned": "misaligned",
    "wild pointer": "out-of-bounds",
    "runaway": "timeout",
    "compile error": "compile",
    "killed": "crash",
    "stopped": "stopped",
}
# These take seconds each, so only the benchmark has them.
LONGER = {
    "estimate": "slower",
    "steps": "followed",
    "program": [],
    "racing program": ["race"],
    "stopped program": "stopped",
}
STRIDED = (
    "__global__ void k(float* x, int stride) {\n int i = stride * (blockIdx.x * 256 + threadIdx.x);\n x[i] = i;\n}"
)


def longer_verdict_of(kind, device, seed):
    texts, stride = PROGRAM_BUGS["read_too_soon"].texts, 9 + seed % 23
    if kind == "estimate":
        near, far = (wb.estimate(STRIDED, grid=4096, block=256, args=[wb.empty(e << 20), e]) for e in (1, stride))
        return "slower" if far.us > near.high_us else (near, far)
    if kind == "steps":
        run = wb.launch(STRIDED, grid=1, block=256, args=[np.zeros(256 * stride, np.float32), stride], device=device)
        seen = run.steps(block=0, thread=3)[-1].variables["i"], run.explain("x", 3 * stride).writes[0].thread
        return "followed" if seen == (3 * stride, (3, 0, 0)) else seen
    if kind != "stopped program":
        text = texts["fixed" if kind == "program" else "broken"].replace("2000", str(1000 + seed))
        return kinds_found(run_text(text, device, ProgressMonitor()))
    monitor = ProgressMonitor()
    threading.Timer(seed % 20 / 10, monitor.stop.set).start()  # while it is built, or while it runs
    try:
        return run_text("int main() { for (volatile int i = 1; i;) {} }", device, monitor)
    except Stopped:
        return "stopped"


def verdict_of(kind, device, seed):
    if kind in LONGER:
        return longer_verdict_of(kind, device, seed)
    variant, source, inputs, seconds = {
        "good": ("tiled", None, 20 + seed % 50, None),
        "misaligned": ("packed", None, 21, None),
        "wild pointer": ("naive", edited("naive", "b[output]", "b[output + (1ll << 36)]"), 20, None),
        "runaway": ("naive", runaway(device), 20, 0.2),
        "compile error": ("naive", edited("naive", "b[output]", f"b[output{seed}]"), 20, None),
        "killed": ("naive", runaway(device), 20, None),
        "stopped": ("naive", runaway(device), 20, None),
    }[kind]

    def kill_if_asked(progress):
        if kind == "killed" and progress.phase is Phase.EXECUTING:
            workspace._worker._process.kill()
        if kind == "stopped" and progress.phase is Phase.EXECUTING:
            workspace.monitor.stop.set()

    problem = Problem(LINEAR, checked_values(LINEAR, SMALL | {"inputs": inputs}), seed)
    request, options = problem.request(variant, device, source), Options(timeout=seconds, inspect=False)
    try:
        with Workspace(device, ProgressMonitor(kill_if_asked)) as workspace:
            return result.verdict_of(problem.run(workspace, request, options, keep=True))
    except Stopped:
        return "stopped"


def wrong_verdicts(device, count, with_longer=False):
    usual = [*VERDICTS, "good", "good"]
    kinds = (([*LONGER, *usual * 5] if with_longer else usual) * count)[:count]
    random.Random(count).shuffle(kinds)
    found = ((kind, verdict_of(kind, device, seed)) for seed, kind in enumerate(kinds))
    return [(kind, verdict) for kind, verdict in found if verdict != (VERDICTS | LONGER)[kind]]


def holdings(device):
    """Once the idle workers have been released, as they are after five minutes."""
    me, deadline = psutil.Process(), time.monotonic() + 30
    for pool in POOLS.values():
        pool.close()
    while workers_of(me) and time.monotonic() < deadline:
        time.sleep(0.05)
    time.sleep(0.3)
    gc.collect()
    held = {"workers": len(workers_of(me)), "file handles": me.num_fds(), "host MiB": me.memory_info().rss >> 20}
    held |= {
        "other processes": len(me.children(recursive=True)),
        "files": len([*Path(tempfile.gettempdir()).iterdir()]),
    }
    if device == "gpu" and shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
        held["card MiB"] = sum(map(int, subprocess.check_output(query, text=True).split()))
    return held


def workers_of(process):
    """A zombie counts, since nobody has collected it."""
    found = []
    for child in process.children(recursive=True):
        try:
            if child.status() == psutil.STATUS_ZOMBIE or "workbench.runner.serve" in child.cmdline():
                found.append(child)
        except psutil.NoSuchProcess:
            continue
    return found
