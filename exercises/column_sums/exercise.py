import workbench as wb

EXERCISE = wb.Exercise(
    "Sum the columns of a matrix",
    "This kernel sets `sums[col]` to the sum of column `col` of `x`, which is row-major with `rows` rows and "
    "`cols` columns, up to 14,000 of each. It is right, but fetches eight times the memory that it uses. Make its "
    "loads coalesced.\n\n"
    "It is launched with one block of 32 × 32 threads for every 32 columns or part of that. `sums` starts as "
    "zeros, and `atomicAdd` lets several threads add to one element safely.",
    hints=[
        "A warp is 32 threads with the same `threadIdx.y` and consecutive `threadIdx.x`. Write down the addresses "
        "of one warp's first load.",
        "Each thread may walk down a column. What matters is that, at each step, the threads of a warp lie side "
        "by side in one row.",
        "Let `threadIdx.x` choose the column, and `threadIdx.y` the first row.",
    ],
    sizes={"rows": 128, "cols": 96},
    inputs={"x": ("rows", "cols")},
    outputs={"sums": wb.Operand("cols", fill=lambda: 0)},
    reference=lambda x: x.sum(axis=0),
    terms=lambda rows: rows,
    launch=lambda cols: wb.Launch(grid=(cols + 31) // 32, block=(32, 32)),
    shapes=[
        {"rows": 1, "cols": 1},
        {"rows": range(2, 16), "cols": range(17, 32)},
        {"rows": range(65, 96), "cols": range(33, 64)},
        {"rows": range(2, 4), "cols": range(4201, 4300, 2)},
        {"rows": range(13_001, 14_000, 2), "cols": range(3, 7)},
    ],
    limits={"excess_load_sectors": 0.5, "global_sectors": 2000, "global_requests": 550},
    speed_at={"rows": 2048, "cols": 8192},
)
