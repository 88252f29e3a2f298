import numpy as np

import workbench as wb


def activations(rng: np.random.Generator, rows: int, cols: int) -> np.ndarray:
    """Rows take turns at being ordinary, far from zero on either side, and so even that epsilon counts."""
    scales, offsets = (np.resize(each, (rows, 1)) for each in ([1, 1, 1e-3, 1], [2, 1000, 0, -5000]))
    return rng.standard_normal((rows, cols)) * scales + offsets


def spread(x: np.ndarray) -> np.ndarray:
    return np.sqrt(x.var(axis=1, keepdims=True, dtype=np.float64) + 1e-5)


EXERCISE = wb.Exercise(
    "The variance that cancels",
    "This kernel should set each row of `y` to `(x − mean) / sqrt(variance + 1e-5)`, with the mean and the variance "
    "of that row of `x`. Both matrices are row-major with `cols` columns. It is right for rows near zero. Deep in a "
    "network, where rows lie in the thousands, it is far out, or NaN. Fix it, in floats.\n\n"
    "It is launched with one block of 128 threads for each row. A row may be shorter or longer than the block.",
    hints=[
        "Step through a row near 1,000, and compare the two terms of `variance` with their difference.",
        "Reduce the mean first. Then walk the row again, for the squares of `x − mean`.",
    ],
    sizes={"rows": 4, "cols": 512},
    inputs={"x": wb.Operand(("rows", "cols"), fill=activations)},
    outputs={"y": ("rows", "cols")},
    reference=lambda x: (x - x.mean(axis=1, keepdims=True)) / spread(x),
    # A float's mean is right only to a few roundings of the row's own size.
    tolerance=lambda x, expected: (1 + np.abs(expected)) * (2e-5 + 1e-6 * np.abs(x[:, :1]) / spread(x)),
    launch=lambda rows: wb.Launch(grid=rows, block=128),
    shapes=[
        {"rows": 1, "cols": 1},
        {"rows": 4, "cols": range(9, 32)},
        {"rows": range(5, 8), "cols": range(257, 384, 2)},
        {"rows": range(130, 140), "cols": 129},
    ],
    limits={"global_requests": 400, "warp_instructions": 12000},
    budget=4e7,
)
