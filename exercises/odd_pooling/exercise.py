import numpy as np

import workbench as wb


def pooled(x: np.ndarray, height: int, width: int) -> np.ndarray:
    return x[: 2 * height, : 2 * width].reshape(height, 2, width, 2).mean(axis=(1, 3))


EXERCISE = wb.Exercise(
    "Pooling that drifts",
    "This kernel should halve an image: each pixel of `y` is the mean of a 2 × 2 square of `x`, which is row-major "
    "with `rows` × `cols` pixels. A last row or column that fills no square is left out. It passed its tests, on "
    "images of 32 × 32. On some others it is wrong. Press Check, and find the fault from the origin of one wrong "
    "pixel.\n\n"
    "It is launched with blocks of 32 × 8 threads, and enough of them to give each pixel of `y` a thread.",
    hints=[
        "Click a wrong pixel. Which pixels of `x` did it use, and which should it have used?",
        "The drift grows by one pixel with each row of `x`, and only where `cols` is odd. How long does the kernel "
        "take a row of `x` to be?",
    ],
    sizes={"rows": 32, "cols": 128},
    derived={"height": lambda rows: rows // 2, "width": lambda cols: cols // 2},
    inputs={"x": wb.Operand(("rows", "cols"), fill=lambda rng, shape: rng.integers(0, 256, shape))},
    outputs={"y": ("height", "width")},
    reference=pooled,
    launch=lambda height, width: wb.Launch(threads=(width, height), block=(32, 8)),
    shapes=[
        {"rows": 2, "cols": 2},
        {"rows": range(9, 14, 2), "cols": range(11, 20, 2)},
        {"rows": range(82, 96, 2), "cols": range(4, 10, 2)},
        {"rows": range(67, 80, 2), "cols": range(515, 560, 2)},
    ],
    limits={"global_requests": 250},
)
