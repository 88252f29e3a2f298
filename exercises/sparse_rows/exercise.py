import numpy as np

import workbench as wb


def lengths(rows: int) -> np.ndarray:
    """The same for every seed, so that the counts are too. Only their order is drawn."""
    return np.resize([3, 0, 40, 1, 32, 500, 33, 7, 0, 64], rows)


def product(starts: np.ndarray, columns: np.ndarray, values: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.diff(np.concatenate([[0], np.cumsum(values * x[columns])])[starts])


def eighths(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Their products add up exactly, in any order."""
    return rng.integers(1, 16, shape) / 8


EXERCISE = wb.Exercise(
    "A warp for each sparse row",
    "Write a kernel that multiplies a sparse matrix in CSR form by `x`: `y[row]` is the sum of "
    "`values[i] * x[columns[i]]`, for `i` from `starts[row]` up to `starts[row + 1]`. An empty row gives zero, and "
    "`y` starts unwritten. For full marks, no thread may walk a long row alone.\n\n"
    "It is launched with 128 threads a block, and just enough blocks to give each of the `rows` rows a warp. In the "
    "included header, `warp_reduce(value, Add())` gives every lane the sum of its warp's values.",
    hints=[
        "A thread's row is its number in the grid divided by 32, and its lane is the remainder.",
        "Lane `l` takes the nonzeros `starts[row] + l`, then 32 further on, and so on.",
        "Call `warp_reduce` after the loop, so that lanes with no nonzero call it too. Let one lane store.",
    ],
    sizes={"rows": 20, "cols": 100},
    derived={"bounds": lambda rows: rows + 1, "nonzeros": lambda rows: int(lengths(rows).sum())},
    inputs={
        "starts": wb.Operand("bounds", "int32", fill=lambda rng, rows: np.cumsum([0, *rng.permutation(lengths(rows))])),
        "columns": wb.Operand("nonzeros", "int32", fill=lambda rng, cols, nonzeros: rng.integers(0, cols, nonzeros)),
        "values": wb.Operand("nonzeros", fill=eighths),
        "x": wb.Operand("cols", fill=eighths),
    },
    outputs={"y": "rows"},
    reference=product,
    tolerance=0,
    launch=lambda rows: wb.Launch(threads=32 * rows, block=128),
    shapes=[
        {"rows": 1, "cols": 1},
        {"rows": [3, 5], "cols": range(5, 20)},
        {"rows": range(501, 520, 2), "cols": range(40_000, 41_000)},
    ],
    limits={"global_requests": 500, "longest_thread": 800},
)
