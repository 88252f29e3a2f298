import workbench as wb

EXERCISE = wb.Exercise(
    "More elements than threads",
    "This kernel should add `a * x[i]` to `y[i]`, in place, for every `i` below `n`. It is right for short "
    "vectors, but leaves most of a long one unchanged. Fix it.\n\n"
    "It is launched with 128 threads a block, and one block for every 1,000 elements or part of that. For full "
    "marks, neighbouring threads must work on neighbouring elements.",
    hints=[
        "Count the threads that are launched for `n = 3000`. Which elements does none of them reach?",
        "Each thread needs a loop, and each element must be visited exactly once: a second visit adds twice.",
        "Start at the thread's index in the grid, and step by the number of threads in the grid, `gridDim.x * "
        "blockDim.x`.",
    ],
    sizes={"n": 4000},
    inputs={"a": (), "x": "n", "y": "n"},
    outputs={"y": "n"},
    reference=lambda a, x, y: y + a * x,
    launch=lambda n: wb.Launch(grid=(n + 999) // 1000, block=128),
    shapes=[
        {"n": 1},
        {"n": range(33, 128)},
        {"n": range(129, 256)},
        {"n": 1000},
        {"n": range(2049, 3000, 2)},
        {"n": range(66_001, 70_000, 2)},
    ],
    limits={"excess_load_sectors": 0.5, "excess_store_sectors": 0.5, "global_requests": 480},
)
