"""Whether the tuner finds the best block size and macro of a user's own kernel.

It tunes a matrix-vector product, and then times every candidate again by itself, with `wb.launch` and a grid that is
worked out here. Without a GPU both times are estimates, at a smaller size.
"""

import itertools
import time

import numpy as np
from brief import is_brief

import workbench as wb

SOURCE = """
// LANES neighbouring threads share a row.
__global__ void matvec(const float* a, const float* x, float* y, int rows, int cols) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x;
  int row = thread / LANES, lane = thread % LANES;
  float sum = 0.0f;
  if (row < rows)
    for (int col = lane; col < cols; col += LANES) sum += a[row * cols + col] * x[col];
  for (int step = LANES / 2; step > 0; step /= 2) sum += __shfl_down_sync(0xffffffff, sum, step, LANES);
  if (row < rows && lane == 0) y[row] = sum;
}"""
BLOCKS, LANES = [32, 128, 512, 1024], [1, 4, 8, 32]
ON_A_GPU, EMULATED, BRIEF = (60_000, 160), (2048, 96), (64, 32)


def main() -> None:
    brief, device = is_brief(__doc__), wb.device()
    rows, cols = BRIEF if brief else ON_A_GPU if device == "gpu" else EMULATED
    blocks, lanes = (BLOCKS[:2], LANES[-2:]) if brief else (BLOCKS, LANES)
    rng = np.random.default_rng(0)
    args = [rng.random((rows, cols), np.float32), rng.random(cols, np.float32), wb.empty(rows), rows, cols]

    start = time.perf_counter()
    tuning = wb.tune(SOURCE, "original", block=blocks, LANES=lanes, args=args, reference=np.matmul, cache=False)
    print(f"{tuning}\nThe search took {time.perf_counter() - start:.1f} s.\n")
    assert tuning.best, "no candidate works"

    def alone(block: int, lanes: int) -> float:
        grid, defines = -(-rows * lanes // block), {"LANES": lanes}
        run = wb.launch(SOURCE, grid=grid, block=block, args=args, defines=defines, reference=np.matmul, inspect=False)
        assert run.ok, run
        return run.timing.median_us if run.timing else wb.estimate(run).us

    times = {each: alone(*each) for each in itertools.product(blocks, lanes)}
    print(f"Each alone, {'measured' if device == 'gpu' else 'estimated'}, in µs:")
    print("  block" + "".join(f"{f'LANES={each}':>10}" for each in lanes))
    for block in blocks:
        print(f"{block:7}" + "".join(f"{times[block, each]:10.2f}" for each in lanes))

    pick, best = (tuning.best["block_size"], tuning.best["LANES"]), min(times, key=times.get)
    place = sorted(times.values()).index(times[pick]) + 1
    verdict = f"is number {place}, and {times[pick] / times[best] - 1:.1%} slower than block {best[0]}, LANES={best[1]}"
    print(f"The tuner's pick, block {pick[0]} with LANES={pick[1]}, {'is the best' if place == 1 else verdict}.")
    print(f"The slowest takes {max(times.values()) / times[best]:.1f} times as long as the best.")
    print(f"All this took {time.perf_counter() - start:.1f} s.")


if __name__ == "__main__":
    main()
