import workbench as wb

EXERCISE = wb.Exercise(
    "A matmul in shared tiles",
    "This kernel computes the matrix product `c = a b`, where `a` is `m` × `k`, `b` is `k` × `n` and `c` is `m` × "
    "`n`, all row-major. It is right, but each value that a block needs is loaded from global memory by 16 of its "
    "threads. Make the block load it once. No size need be a multiple of 16.\n\n"
    "A block is 16 × 16 threads. The grid has just enough blocks to cover the columns of `c` along x and its rows "
    "along y.",
    hints=[
        "Walk along `k` in steps of 16. At each step the block needs one 16 × 16 tile of `a` and one of `b`: one "
        "value of each for every thread to copy to shared memory.",
        "Each step needs two barriers: one before the tiles are read, and one before they are overwritten.",
        "A thread with no element of `c` still has values to load for the others, so it must not return early. "
        "Load zero for whatever lies outside `a` or `b`, and guard the final store.",
    ],
    sizes={"m": 31, "n": 24, "k": 40},
    inputs={"a": ("m", "k"), "b": ("k", "n")},
    outputs={"c": ("m", "n")},
    reference=lambda a, b: a @ b,
    terms=lambda k: k,
    launch=lambda m, n: wb.Launch(threads=(n, m), block=(16, 16)),
    shapes=[
        {"m": 1, "n": 1, "k": 1},
        {"m": range(2, 6), "n": range(6, 11), "k": range(11, 16)},
        {"m": range(33, 40), "n": range(17, 24), "k": range(2, 8)},
        {"m": range(17, 22), "n": range(33, 37), "k": range(37, 42)},
        {"m": range(2, 4), "n": range(2, 4), "k": range(4201, 4300, 2)},
        {"m": range(261, 270), "n": range(270, 280), "k": range(2, 4)},
    ],
    limits={"global_requests": 500, "global_sectors": 1300, "shared_wavefronts": 6000},
    speed_at={"m": 1024, "n": 1024, "k": 1024},
    budget=3e8,
)
