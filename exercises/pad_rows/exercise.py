import numpy as np
from ml_dtypes import bfloat16

import workbench as wb


def narrowed(x: np.ndarray, cols: int, padded: int) -> np.ndarray:
    return np.pad(x.astype(np.float32).astype(bfloat16).astype(float), ((0, 0), (0, padded - cols)))


EXERCISE = wb.Exercise(
    "Narrow and pad",
    "`x` is a row-major matrix of `rows` × `cols` floats. Write a kernel that rounds it to bfloat16 in `y`, whose "
    "rows are padded with zeros to the next multiple of 16 bytes. A row that is such a multiple already gets no "
    "padding. `y` starts unwritten.\n\n"
    "It is launched with blocks of 32 × 8 threads, and enough of them to give each element of `y` a thread. "
    "`threadIdx.x` and `blockIdx.x` run along a row.",
    hints=[
        "Sixteen bytes are 8 elements, so a row of `y` has `(cols + 7) / 8 * 8` of them.",
        "There are two bounds. One says whether a thread writes, and the other whether it has anything to read.",
        "`__float2bfloat16` rounds to the nearest.",
    ],
    sizes={"rows": 16, "cols": 96},
    derived={"padded": lambda cols: (cols + 7) // 8 * 8},
    inputs={"x": ("rows", "cols")},
    outputs={"y": wb.Operand(("rows", "padded"), "bfloat16")},
    reference=narrowed,
    tolerance=0,
    launch=lambda rows, padded: wb.Launch(threads=(padded, rows), block=(32, 8)),
    shapes=[
        {"rows": 1, "cols": 1},
        {"rows": range(2, 8), "cols": [36, 44, 52]},
        {"rows": range(41, 48), "cols": [7, 15]},
        {"rows": range(17, 24), "cols": 785},
    ],
    limits={"global_requests": 150, "excess_store_sectors": 0.5},
)
