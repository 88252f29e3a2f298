import workbench as wb

EXERCISE = wb.Exercise(
    "Scale the rows of a matrix",
    "Write a kernel that multiplies each row of `x` by its own factor: `y[row][col] = factors[row] * "
    "x[row][col]`. Both matrices have `rows` rows and `cols` columns, and are stored one row after another in a "
    "flat array.\n\n"
    "A block is 32 threads along x by 8 along y. The grid has just enough blocks to cover the columns along x and "
    "the rows along y.",
    hints=[
        "Find the column from the x indices and the row from the y indices, each as you found `i` in one dimension.",
        "The rows before yours hold `row * cols` elements in all.",
        "The grid overhangs the matrix on two sides, so test both `row < rows` and `col < cols`. A test of the "
        "flat index alone lets a thread spill into the next row.",
    ],
    sizes={"rows": 20, "cols": 96},
    inputs={"x": ("rows", "cols"), "factors": "rows"},
    outputs={"y": ("rows", "cols")},
    reference=lambda x, factors: factors[:, None] * x,
    launch=lambda rows, cols: wb.Launch(threads=(cols, rows), block=(32, 8)),
    shapes=[
        {"rows": 1, "cols": 1},
        {"rows": range(2, 5), "cols": range(5, 32)},
        {"rows": range(41, 70, 2), "cols": range(2, 8)},
        {"rows": range(9, 16), "cols": range(65, 128, 2)},
        {"rows": range(4201, 4300, 2), "cols": range(2, 4)},
        {"rows": range(5, 8), "cols": range(13_301, 14_000, 2)},
    ],
    limits={"excess_load_sectors": 0.5, "excess_store_sectors": 0.5, "global_requests": 250},
)
