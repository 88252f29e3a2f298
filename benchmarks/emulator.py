"""The emulator's speed and memory on one core, compiling excluded: `python benchmarks/emulator.py`.

The comparison with Numba's CUDA simulator needs `pip install numba`.
"""

import importlib.util
import os
import time

import numpy as np
import psutil
from brief import is_brief

import workbench as wb
from workbench.analysis.inspection import known_inspection

LOOP = """__global__ void k(float* y, int n) {
  float sum = 0;
  #pragma unroll 1
  for (int i = 0; i < n; ++i) sum = sum * 0.5f + i;
  *y = sum;
}"""
MATMUL = """__global__ void k(const float* a, const float* b, float* c, int n) {
  __shared__ float a_tile[16][16], b_tile[16][16];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    a_tile[y][x] = a[row * n + start + x];
    b_tile[y][x] = b[(start + y) * n + col];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * n + col] = sum;
}"""

# The longest jobs pass the usual timeout on a slow machine.
PATIENTLY = {"device": "cpu", "timeout": 900}


def measure(label, job):
    """The median of three runs, after one that fills the compiler's cache."""
    times = []
    for _ in range(4):
        start = time.perf_counter()
        run = job()
        times.append(time.perf_counter() - start)
        assert run.ok, run
    trace = known_inspection(run).trace if known_inspection(run) else []
    seconds, traced = np.median(times[1:]), sum(len(each.offsets) for launch in trace for each in launch.accesses)
    print(f"{label:50} {seconds:6.2f} s   inspected: {run.inspected:8} trace: {traced} addresses")
    return seconds


def linear(inputs, outputs, inspect):
    return lambda: wb.run("linear", "naive", batch=16, inputs=inputs, outputs=outputs, inspect=inspect, **PATIENTLY)


def loop(rounds):
    return lambda: wb.launch(LOOP, grid=1, block=1, args=[wb.empty(1), rounds], inspect=True, **PATIENTLY)


def matmul(n):
    a = np.random.default_rng(0).random((n, n), np.float32)
    args = [a, a.T, wb.empty((n, n)), n]
    return lambda: wb.launch(MATMUL, grid=(n // 16,) * 2, block=(16, 16), args=args, inspect=True, **PATIENTLY)


def numba_seconds(n):
    os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
    global cuda  # the simulator swaps this name in the kernel's globals
    from numba import cuda, float32

    @cuda.jit
    def kernel(a, b, c):
        a_tile = cuda.shared.array((16, 16), float32)  # the simulator tells shared arrays apart by their lines
        b_tile = cuda.shared.array((16, 16), float32)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        col, row = cuda.grid(2)
        total = 0.0
        for start in range(0, n, 16):
            a_tile[y, x], b_tile[y, x] = a[row, start + x], b[start + y, col]
            cuda.syncthreads()
            for k in range(16):
                total += a_tile[y, k] * b_tile[k, x]
            cuda.syncthreads()
        c[row, col] = total

    a, c = np.random.default_rng(0).random((n, n), np.float32), np.zeros((n, n), np.float32)
    start = time.perf_counter()
    kernel[(n // 16, n // 16), (16, 16)](a, a, c)
    seconds = time.perf_counter() - start
    np.testing.assert_allclose(c, a @ a, rtol=1e-4)
    return seconds


def peak_megabytes(process):
    with open(f"/proc/{process.pid}/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1000


if __name__ == "__main__":
    outputs, rounds = (16, 1000) if is_brief(__doc__) else (6000, 100_000)
    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:1])  # the workers inherit it
    measure(f"naive Linear 16 x 785 -> {outputs}", linear(785, outputs, inspect=False))
    whole = measure("  fully inspected", linear(785, outputs, inspect=True))
    once = measure(f"one thread, {rounds:,} rounds", loop(rounds))
    ours = measure("tiled matmul 256 cubed, fully inspected", matmul(256))
    print(f"peak memory of a worker: {max(map(peak_megabytes, psutil.Process().children())):.0f} MB")
    tenfold = measure("  7,850 inputs", linear(7850, outputs, inspect=True))
    print(f"ten times the work, Linear: {tenfold / whole:.1f} times the time")
    tenfold = measure(f"  {10 * rounds:,} rounds", loop(10 * rounds))
    print(f"ten times the work, loop: {tenfold / once:.1f} times the time")
    if importlib.util.find_spec("numba"):
        theirs = numba_seconds(64)
        print(f"Numba's simulator, 64 cubed: {theirs:.2f} s")
        print(f"ours does {64 * theirs / ours:.0f} times its multiply-adds a second")
