import workbench as wb

EXERCISE = wb.Exercise(
    "A square of sums in registers",
    "This kernel computes `c = a b`, where `a` is `m` × `k`, `b` is `k` × `n` and `c` is `m` × `n`, all row-major. "
    "Each thread has a square of 4 × 4 outputs. It is right, but works them out one after another, and so still "
    "makes two loads for each multiply-add. Bring that down to a half. No size need be a multiple of 4.\n\n"
    "A block is 16 threads along x by 4 along y. The grid has just enough blocks for the squares to cover the "
    "columns of `c` along x and its rows along y.",
    hints=[
        "Turn the loops inside out: keep all 16 sums in an array, and make `step` the outermost.",
        "In each step load 4 values of `a` and 4 of `b` into local arrays, and then make the 16 products.",
        "A square may hang over the edge of `c`. Guard each load, or load from the last row or column in its "
        "place, and guard each store.",
    ],
    sizes={"m": 16, "n": 64, "k": 40},
    inputs={"a": ("m", "k"), "b": ("k", "n")},
    outputs={"c": ("m", "n")},
    reference=lambda a, b: a @ b,
    terms=lambda k: k,
    launch=lambda m, n: wb.Launch(grid=((n + 63) // 64, (m + 15) // 16), block=(16, 4)),
    shapes=[
        {"m": 1, "n": 1, "k": 1},
        {"m": range(17, 32, 4), "n": range(67, 80, 4), "k": range(3, 8, 2)},
        {"m": 2, "n": 3, "k": range(261, 300, 2)},
        {"m": range(262, 270, 4), "n": range(270, 280, 4), "k": 2},
    ],
    limits={"global_requests": 800},
)
