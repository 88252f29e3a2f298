import workbench as wb

EXERCISE = wb.Exercise(
    "A matmul for any shape",
    "This kernel should compute the matrix product `c = a b`, where `a` is `m` × `k`, `b` is `k` × `n` and `c` is "
    "`m` × `n`, all row-major. Its author tested it on 32 × 32 and 64 × 64 matrices, and it passed. On most other "
    "shapes it faults or gives wrong sums. Make it right for every shape. There is more than one mistake.\n\n"
    "A block is 16 × 16 threads. The grid has just enough blocks to cover the columns of `c` along x and its rows "
    "along y.",
    hints=[
        "The tests had two things in common: 16 divided every size, and the three sizes were equal. Each hides a "
        "mistake.",
        "For a 17 × 17 result, how many threads are launched? What do the spare ones touch?",
        "Return unless `row < m` and `col < n`. Then check each index: a row number is multiplied by the length "
        "of a row of that same matrix.",
    ],
    sizes={"m": 32, "n": 32, "k": 32},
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
    limits={"global_requests": 2600},
    budget=3e8,
)
