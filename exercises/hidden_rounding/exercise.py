import numpy as np

import workbench as wb


def weights(rng: np.random.Generator, rows: int, cols: int) -> np.ndarray:
    """Some rows lie beyond float16's range, on either side."""
    return rng.uniform(0.5, 1, (rows, cols)) * np.resize([1, 1e6, 1e-9], (rows, 1))


EXERCISE = wb.Exercise(
    "A float sum that is not one",
    "This kernel should set `y[row]` to the dot product of that row of `w` with `x`. The inputs are bfloat16, `w` is "
    "row-major with `cols` columns, and `y` is float. Its author knew to keep the sum in a float, and still only two "
    "or three digits of the result are right. Make them six. The digits are lost in more than one place, so a "
    "first good fix may change nothing that you can see.\n\n"
    "It is launched with one block of 32 threads for each row.",
    hints=[
        "Write down the type of every expression. What is one `__nv_bfloat16` times another?",
        "Convert both factors with `float(…)` before you multiply them.",
        "There is one more rounding, on the way into `warp_sum`.",
    ],
    sizes={"rows": 6, "cols": 512},
    inputs={
        "w": wb.Operand(("rows", "cols"), "bfloat16", fill=weights),
        "x": wb.Operand("cols", "bfloat16", fill=lambda rng, cols: rng.uniform(0.5, 1, cols)),
    },
    outputs={"y": "rows"},
    reference=lambda w, x: w @ x,
    tolerance=lambda expected: 1e-5 * expected,
    launch=lambda rows: wb.Launch(grid=rows, block=32),
    shapes=[
        {"rows": 3, "cols": 1},
        {"rows": range(3, 6), "cols": range(33, 64)},
        {"rows": range(259, 270), "cols": range(97, 128)},
        {"rows": 3, "cols": 785},
    ],
    limits={"global_requests": 300},
    budget=2e7,
)
