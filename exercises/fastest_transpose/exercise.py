import workbench as wb

EXERCISE = wb.Exercise(
    "The fastest transpose",
    "Set `y[col][row] = x[row][col]`, as fast as you can. `x` has `rows` rows of `cols` floats, and `y` has `cols` "
    "rows of `rows` floats; both are row-major. It must be right at any size.",
    hints=[
        "The picture of where the time goes names the largest cause. Mend that one, and check again.",
        "A tile in shared memory lets loads and stores both coalesce, and a column of padding clears its conflicts.",
        "After that, threads wait for memory. Give each several elements, in a loop of a fixed length with no branch "
        "round the load, so that all its loads are on their way at once.",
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
        {"rows": range(131, 160, 2), "cols": range(67, 96, 2)},
        {"rows": range(4201, 4300, 2), "cols": range(2, 4)},
        {"rows": range(2, 4), "cols": range(4201, 4300, 2)},
    ],
    speed_at={"rows": 2048, "cols": 2048},
    ladder="transpose",
    rungs=["naive", "shared_tile", "padded_tile", "wide_tile"],
)
