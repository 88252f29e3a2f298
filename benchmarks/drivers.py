"""Times of the same kernels through PyCUDA and through cuda-bindings: `python benchmarks/drivers.py`."""

import multiprocessing
import os
import statistics
from concurrent.futures import ProcessPoolExecutor

import workbench as wb
from workbench.ops.choosing import kernels_of
from workbench.system.driver import has_pycuda

DRIVERS, ROUNDS = ("pycuda", "bindings"), 3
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


def microseconds(driver: str, operation: str, variant: str) -> float | None:
    os.environ["WORKBENCH_DRIVER"] = driver
    run = wb.run(operation, variant, device="gpu", inspect=False, **SIZES[operation])
    assert run.reason or (run.ok and run.driver == driver), run
    return run.timing and run.timing.median_us


def main() -> None:
    if not has_pycuda():
        print("PyCUDA is not installed, so there is nothing to compare with.")
        return
    spawn, ratios = multiprocessing.get_context("spawn"), []
    with ProcessPoolExecutor(1, spawn) as first, ProcessPoolExecutor(1, spawn) as second:
        for case in CASES:
            pools = dict(zip(DRIVERS, (first, second), strict=True))
            rounds = [[pools[e].submit(microseconds, e, *case).result() for e in DRIVERS] for _ in range(ROUNDS)]
            if rounds[0][0]:
                by_pycuda, by_bindings = map(statistics.median, zip(*rounds, strict=True))
                ratios.append(by_bindings / by_pycuda)
                print(f"{' '.join(case):30}{by_pycuda:10.2f} µs{by_bindings:10.2f} µs{ratios[-1]:8.3f}", flush=True)
    print(
        f"cuda-bindings over PyCUDA, {len(ratios)} rungs: median {statistics.median(ratios):.3f}, "
        f"from {min(ratios):.3f} to {max(ratios):.3f}; {sum(abs(each - 1) <= 0.05 for each in ratios)} are within 5%."
    )


if __name__ == "__main__":
    main()
