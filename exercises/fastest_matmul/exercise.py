import workbench as wb

EXERCISE = wb.Exercise(
    "The fastest matmul",
    "Compute `c = a b`, as fast as you can. `a` is `m` × `k`, `b` is `k` × `n` and `c` is `m` × `n`, all row-major. "
    "It must be right at any size, to the accuracy of floats.",
    hints=[
        "Climb as the lesson does: tiles in shared memory first, and then a square of sums for each thread.",
        "With a square of 8 × 8, a thread loads 16 values for 64 multiply-adds. Its sums stay in registers only if "
        "the loops over them have a fixed length.",
        "A thread's columns need not be neighbours. If they lie a block's width apart, a warp's loads from the tile "
        "have no conflicts, and its stores coalesce.",
    ],
    sizes={"m": 31, "n": 24, "k": 40},
    inputs={"a": ("m", "k"), "b": ("k", "n")},
    outputs={"c": ("m", "n")},
    reference=lambda a, b: a @ b,
    terms=lambda k: k,
    launch=lambda m, n: wb.Launch(threads=(n, m), block=(16, 16)),
    shapes=[
        {"m": 1, "n": 1, "k": 1},
        {"m": range(131, 140, 2), "n": range(141, 150, 2), "k": range(17, 24, 2)},
        {"m": range(2, 4), "n": range(261, 270, 2), "k": range(2, 4)},
    ],
    speed_at={"m": 2048, "n": 2048, "k": 64},
    ladder="matmul",
    rungs=["coalesced", "shared_tiles", "register_tiles", "vectorised"],
    budget=1e9,
)
