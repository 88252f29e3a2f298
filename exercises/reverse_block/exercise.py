import numpy as np

import workbench as wb

EXERCISE = wb.Exercise(
    "Reverse each segment",
    "This kernel should reverse each segment of 256 elements of `x`, in place. The last segment may be shorter, "
    "and is reversed within its own length. On a GPU it may pass a quick test. But at times some values come out "
    "as rubbish, and not the same ones in every run. Fix it.\n\n"
    "It is launched with one block of 256 threads for each segment.",
    hints=[
        "Which thread writes the element of `tile` that thread 0 reads?",
        "The warps of a block run in any order. Nothing here makes one wait for another.",
        "Put `__syncthreads()` between the write to `tile` and the read, where every thread reaches it.",
    ],
    sizes={"n": 1024},
    inputs={"x": "n"},
    outputs={"x": "n"},
    reference=lambda x, n: np.concatenate([x[first : first + 256][::-1] for first in range(0, n, 256)]),
    tolerance=0,
    launch=lambda n: wb.Launch(threads=n, block=256),
    shapes=[{"n": 1}, {"n": range(65, 256, 2)}, {"n": 257}, {"n": range(546, 768, 2)}, {"n": range(66_001, 70_000, 2)}],
    limits={"global_requests": 100},
)
