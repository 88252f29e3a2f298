import workbench as wb

EXERCISE = wb.Exercise(
    "Add two vectors",
    "Write a kernel that sets `c[i] = a[i] + b[i]` for every `i` below `n`. "
    "It is launched with 256 threads a block, and just enough blocks to give each element a thread.",
    hints=[
        "Every thread runs the same code. Only `threadIdx.x` and `blockIdx.x` tell them apart.",
        "The blocks before yours hold `blockIdx.x * blockDim.x` threads in all.",
        "Unless 256 divides `n`, the last block has threads with no element. They must do nothing.",
    ],
    sizes={"n": 2000},
    inputs={"a": "n", "b": "n"},
    outputs={"c": "n"},
    reference=lambda a, b: a + b,
    launch=lambda n: wb.Launch(threads=n, block=256),
    shapes=[
        {"n": 1},
        {"n": range(33, 256)},
        {"n": 256},
        {"n": 257},
        {"n": range(513, 1500, 2)},
        {"n": range(66_001, 70_000, 2)},
    ],
    limits={"excess_load_sectors": 0.5, "excess_store_sectors": 0.5, "global_requests": 400},
    speed_at={"n": 1 << 24},
)
