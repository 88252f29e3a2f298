"""A mixture of good and ruinous jobs, and what they leave behind. The benchmark runs it at length."""

import gc
import random
import shutil
import subprocess
import time

import psutil
from support import SMALL, edited, runaway

from workbench.core import result
from workbench.ops.catalogue.linear import LINEAR
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values
from workbench.runner.execution import Options
from workbench.runner.pool import POOLS
from workbench.runner.workspace import Workspace
from workbench.system.progress import Phase, ProgressMonitor

VERDICTS = {
    "good": "passed",
    "misaligned": "misaligned",
    "wild pointer": "out-of-bounds",
    "runaway": "timeout",
    "compile error": "compile",
    "killed": "crash",
}


def verdict_of(kind, device, seed):
    variant, source, inputs, seconds = {
        "good": ("tiled", None, 20 + seed % 50, None),
        "misaligned": ("packed", None, 21, None),
        "wild pointer": ("naive", edited("naive", "b[output]", "b[output + (1ll << 36)]"), 20, None),
        "runaway": ("naive", runaway(device), 20, 0.2),
        "compile error": ("naive", edited("naive", "b[output]", f"b[output{seed}]"), 20, None),
        "killed": ("naive", runaway(device), 20, None),
    }[kind]

    def kill_if_asked(progress):
        if kind == "killed" and progress.phase is Phase.EXECUTING:
            workspace._worker._process.kill()

    problem = Problem(LINEAR, checked_values(LINEAR, SMALL | {"inputs": inputs}), seed)
    with Workspace(device, ProgressMonitor(kill_if_asked)) as workspace:
        request = problem.request(variant, device, source)
        return result.verdict_of(problem.run(workspace, request, Options(timeout=seconds, inspect=False), keep=True))


def wrong_verdicts(device, count):
    kinds = ([*VERDICTS, "good", "good"] * count)[:count]
    random.Random(count).shuffle(kinds)
    found = ((kind, verdict_of(kind, device, seed)) for seed, kind in enumerate(kinds))
    return [(kind, verdict) for kind, verdict in found if verdict != VERDICTS[kind]]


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
