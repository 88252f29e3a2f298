import numpy as np

import workbench as wb


def keys(rng: np.random.Generator, rows: int, cols: int) -> np.ndarray:
    """Every other row has the least key and the greatest."""
    made = rng.integers(0, 256, (rows, cols))
    made[1::2, 0], made[1::2, -1] = 255, 0
    return made


EXERCISE = wb.Exercise(
    "Sort a row in a warp",
    "Write a kernel that puts each row of `x` in rising order, in that row of `y`. Both matrices are row-major with "
    "`cols` columns, at most 32. The keys are from 0 to 255. For full marks, no thread may sort a row alone.\n\n"
    "It is launched with one block of 32 threads for each row.",
    hints=[
        "Make eight stable splits, from the lowest bit up. Each lane holds one key.",
        "To move the keys, each lane stores its own at its new place in shared memory, and then loads the one at its "
        "own number. That takes two barriers a split.",
        "Every lane must vote. Give those with no key a 255, which ends up past the real keys.",
    ],
    sizes={"rows": 4, "cols": 32},
    inputs={"x": wb.Operand(("rows", "cols"), "int32", fill=keys)},
    outputs={"y": wb.Operand(("rows", "cols"), "int32")},
    reference=lambda x: np.sort(x, axis=1),
    launch=lambda rows: wb.Launch(grid=rows, block=32),
    shapes=[{"rows": 1, "cols": 1}, {"rows": 3, "cols": range(5, 12)}, {"rows": range(40, 50), "cols": range(25, 32)}],
    limits={"longest_thread": 700},
    budget=4e7,
)
