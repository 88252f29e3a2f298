import workbench as wb

EXERCISE = wb.Exercise(
    "Transpose through a tile",
    "This kernel sets `y[col][row] = x[row][col]`. `x` has `rows` rows of `cols` floats, and `y` has `cols` rows "
    "of `rows` floats; both are row-major. It is right, and its loads are coalesced, but its stores are "
    "scattered. Make both coalesced.\n\n"
    "A block is 32 threads along x by 8 along y. There is one for each 32 × 32 tile of `x`, partial tiles "
    "included: `blockIdx.x` counts along the columns, and `blockIdx.y` down the rows.",
    hints=[
        "Swapping the indices only moves the scatter to the loads. The thread that stores a value must not be the "
        "one that loaded it.",
        "Copy the block's tile into a `__shared__` array, row by row. After `__syncthreads()`, any thread may "
        "read any of it.",
        "Fill `tile[i][t]` from `x`. Then write `tile[t][i]` to row `first_col + i`, column `first_row + t` of "
        "`y`. That second loop needs a guard of its own.",
    ],
    sizes={"rows": 72, "cols": 88},
    inputs={"x": ("rows", "cols")},
    outputs={"y": ("cols", "rows")},
    reference=lambda x: x.T,
    tolerance=0,
    launch=lambda rows, cols: wb.Launch(grid=((cols + 31) // 32, (rows + 31) // 32), block=(32, 8)),
    shapes=[
        {"rows": 1, "cols": 1},
        {"rows": range(2, 8), "cols": range(9, 32)},
        {"rows": range(65, 76), "cols": range(45, 64)},
        {"rows": range(4201, 4300, 2), "cols": range(17, 20)},
        {"rows": range(2, 4), "cols": range(4201, 4300, 2)},
    ],
    limits={"excess_load_sectors": 0.5, "excess_store_sectors": 0.5, "global_sectors": 2000},
    speed_at={"rows": 4096, "cols": 4096},
)
