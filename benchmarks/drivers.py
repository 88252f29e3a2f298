"""Times of the same kernels through PyCUDA and through cuda-bindings: `python benchmarks/drivers.py`."""

import multiprocessing
import os
import statistics
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import workbench as wb
from workbench.ops.choosing import kernels_of
from workbench.system.driver import has_pycuda

SIZES = {
    "add": {"n": 1 << 20},
    "sum": {"n": 1 << 20},
    "scan": {"n": 1 << 20},
    "histogram": {"n": 1 << 20},
    "transpose": {"rows": 1024, "cols": 1024},
    "softmax": {"rows": 1024, "cols": 1000},
    "linear": {"batch": 16, "inputs": 788, "outputs": 1000},
    "matmul": dict.fromkeys("mnk", 512),
    "conv2d": {},
}
CASES = [(name, each.name) for name in SIZES for each in kernels_of(wb.operations[name])]
PROCESSES = 3


def microseconds(driver: str, operation: str, variant: str) -> float | None:
    os.environ["WORKBENCH_DRIVER"] = driver
    run = wb.run(operation, variant, device="gpu", inspect=False, **SIZES[operation])
    assert run.reason or (run.ok and run.driver == driver), run
    return run.timing and run.timing.median_us


def in_a_new_process(driver: str) -> list[float | None]:
    """A short job's time also depends on where its process's memory lies, so one process is not enough."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return [pool.submit(microseconds, driver, *case).result() for case in CASES]


def summary(ratios: list[float]) -> str:
    within = sum(abs(each - 1) <= 0.05 for each in ratios)
    spread = f"median {statistics.median(ratios):.3f}, from {min(ratios):.3f} to {max(ratios):.3f}"
    return f"{spread}; {within} of {len(ratios)} are within 5%"


def main() -> None:
    if not has_pycuda():
        print("PyCUDA is not installed, so there is nothing to compare with.")
        return
    with ThreadPoolExecutor(2 * PROCESSES) as threads:  # they take turns at the card
        rounds = list(threads.map(in_a_new_process, ("pycuda", "bindings") * PROCESSES))
    between, within = [], []
    for case, *times in zip(CASES, *rounds, strict=True):
        if all(times):
            pycuda, bindings = times[::2], times[1::2]
            between.append(statistics.median(bindings) / statistics.median(pycuda))
            within.append(pycuda[1] / pycuda[0])
            print(f"{' '.join(case):28}", *(f"{each:9.2f}" for each in (*pycuda, *bindings)), f"µs {between[-1]:6.3f}")
    print(f"cuda-bindings over PyCUDA: {summary(between)}.\nOne process of PyCUDA over another: {summary(within)}.")


if __name__ == "__main__":
    main()
