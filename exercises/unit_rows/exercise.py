import numpy as np

import workbench as wb


def vectors(rng: np.random.Generator, rows: int, cols: int) -> np.ndarray:
    """Rows take turns at being ordinary, tiny, zero and large."""
    x = rng.uniform(0.5, 1, (rows, cols)) * rng.choice([-1, 1], (rows, cols))
    return x * np.resize([1, 1e-9, 0, 1e9], (rows, 1))


def unit(x: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(x, axis=1, keepdims=True)
    return x / np.where(lengths > 0, lengths, 1)


EXERCISE = wb.Exercise(
    "Rows of length one",
    "This kernel should divide each row of `x` by its length, the root of the sum of its squares, and put the result "
    "in `y`. A row of zeros has no direction, and stays zero. Other values are from 10⁻¹⁰ to 10¹⁰ in size. Both "
    "matrices are row-major with `cols` columns. The kernel has two bugs. Fix them.\n\n"
    "It is launched with one block of 32 threads for each row.",
    hints=[
        "One bug leaves only the first column right. In the steps tab, go past the shuffles and look at `squares` "
        "across the warp. Which lanes need the total, and which have it?",
        "`__shfl_xor_sync` leaves the total in every lane.",
        "The other bug makes NaNs: go to the first. Adding 10⁻¹² or so to `squares` would swamp a tiny row's own "
        "sum, so test for zero.",
    ],
    sizes={"rows": 8, "cols": 256},
    inputs={"x": wb.Operand(("rows", "cols"), fill=vectors)},
    outputs={"y": ("rows", "cols")},
    reference=unit,
    tolerance=lambda expected: 2e-5 * np.abs(expected),
    launch=lambda rows: wb.Launch(grid=rows, block=32),
    shapes=[
        {"rows": 2, "cols": range(5, 9)},
        {"rows": 12, "cols": 1},
        {"rows": range(4, 7), "cols": range(33, 64)},
        {"rows": range(259, 270), "cols": range(97, 128)},
    ],
    limits={"global_requests": 300},
    budget=2e7,
)
