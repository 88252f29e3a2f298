"""How long the debugger keeps a user waiting, and the memory that it takes: `python benchmarks/debugger.py`."""

import os
import statistics
import tempfile
import threading
import time

import numpy as np
import psutil
from brief import is_brief

import workbench as wb

# Each with a mistake, so that the reference is searched too.
KERNELS = [
    ("linear", "naive", {"batch": 16, "inputs": 785, "outputs": 168}, "< inputs;", "< inputs - 1;"),
    ("matmul", "shared_tiles", {"m": 128, "n": 128, "k": 128}, "b_tile[i][x]", "b_tile[x][i]"),
    ("matmul", "coalesced", {"m": 128, "n": 128, "k": 128}, "b[i * n + col]", "b[col * n + i]"),
    ("sum", "sequential_tree", {"n": 65536}, "> 0;", "> 1;"),
    ("transpose", "shared_tile", {"rows": 256, "cols": 256}, "tile[t][i]", "tile[i][t]"),
]
LOOP = """__global__ void k(const float* x, float* y, int n) {
  float sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[(i + threadIdx.x) % 1024];
  y[threadIdx.x] = sum;
}"""


def timed(explorer, tab, view, expected):
    start = time.perf_counter()
    explorer._choose(tab, view)
    explorer.wait()
    assert expected in explorer._canvas.value, explorer._canvas.value[-500:]
    return time.perf_counter() - start


def clicks(repeats, name, variant, sizes, right, wrong):
    source = next(each for each in wb.operations[name].variants if each.name == variant).source.read_text()
    run = wb.run(name, variant, source=source.replace(right, wrong), device="cpu", **sizes)
    assert run.findings[0].kind == "mismatch", run
    explorer, (output, array) = wb.explore(run), *run.outputs.items()
    explorer.wait()
    places = np.unique(np.linspace(0, array.size - 1, repeats).astype(int)).tolist()
    origins = [timed(explorer, "origin", {"output": output, "index": at}, "kw-origin") for at in places]
    first = timed(explorer, "steps", {"thread": 1}, "kw-debugger")
    steps = [timed(explorer, "steps", {"thread": 1, "step": at}, "kw-debugger") for at in range(1, 3 * repeats)]
    print(
        f"{name + ' ' + variant:24} explain: median {statistics.median(origins):.2f}, worst {max(origins):.2f}   "
        f"first step {first:.2f}   next: median {statistics.median(steps):.3f}, worst {max(steps):.3f}"
    )


def with_peak(label, action):
    """The most that this process and its workers held, above what they held before."""

    def held():
        return sum(each.memory_info().rss for each in (psutil.Process(), *psutil.Process().children()))

    start, before, done = time.perf_counter(), held(), threading.Event()
    peak = [before]
    watcher = threading.Thread(target=lambda: [peak.append(held()) for _ in iter(lambda: done.wait(0.1), True)])
    watcher.start()
    try:
        said = action()
    finally:
        done.set()
        watcher.join()
    print(f"{label:44} {time.perf_counter() - start:5.1f} s, {(max(peak) - before) / 2**20:4.0f} MiB more: {said}")


def long_loop(rounds):
    args = [np.ones(1024, np.float32), wb.empty(32), rounds]
    run = wb.launch(LOOP, grid=1, block=32, args=args, device="cpu", inspect=False, timeout=600)
    last = 2 * rounds
    with_peak(f"{rounds:,} rounds: the first steps", lambda: f"{len(run.steps(thread=3)):,} steps")
    with_peak("  the last steps", lambda: run.steps(thread=3, start=last, timeout=900)[-1].variables["sum"])
    with_peak("  an element's origin", lambda: f"{len(run.explain('y', 3, timeout=900).reads):,} reads")


if __name__ == "__main__":
    brief = is_brief(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WORKBENCH_CACHE"] = os.environ["WORKBENCH_DATA"] = folder
        for each in KERNELS[: 1 if brief else None]:
            clicks(2 if brief else 7, *each)
        long_loop(2000 if brief else 1_000_000)
