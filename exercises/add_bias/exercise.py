import workbench as wb

EXERCISE = wb.Exercise(
    "Right only when square",
    "This kernel should set `y[row][col] = x[row][col] + bias[col]`. Both matrices are row-major, with `rows` rows "
    "of `cols` floats. Its author tested it at 64 × 64, where it is right. It has two mistakes that other shapes "
    "show. Mend both.\n\n"
    "A block is 32 threads along x by 8 along y. The grid has just enough blocks to cover the columns along x and "
    "the rows along y.",
    hints=[
        "Take 2 rows of 3 columns. At which index does row 1 start, and where does the kernel look for it?",
        "A surplus thread may lie beyond the last row, or beyond the last column. Which of those does the guard stop?",
        "The step from row to row is `cols`, and each of `row` and `col` needs a test of its own.",
    ],
    sizes={"rows": 24, "cols": 96},
    inputs={"x": ("rows", "cols"), "bias": "cols"},
    outputs={"y": ("rows", "cols")},
    reference=lambda x, bias: x + bias,
    launch=lambda rows, cols: wb.Launch(threads=(cols, rows), block=(32, 8)),
    shapes=[
        {"rows": 8, "cols": 32},
        {"rows": range(9, 16), "cols": range(33, 64)},
        {"rows": range(261, 300, 2), "cols": range(2, 8)},
        {"rows": range(2, 8), "cols": range(4201, 4300, 2)},
    ],
    limits={"excess_load_sectors": 0.5, "excess_store_sectors": 0.5, "global_requests": 300},
)
