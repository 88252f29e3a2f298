import workbench as wb

EXERCISE = wb.Exercise(
    "Wide loads on rows of any length",
    "This kernel should set `y[row][col] = x[row][col] + shifts[row]`. It is right for rows of 788 floats, and "
    "for a single row of 785, but two rows of 785 crash it. Make it right for every `cols`, from 1 up. For full "
    "marks, nearly all of every row must still move as `float4`.\n\n"
    "It is launched with one block of 128 threads for each row. `x` and `y` are row-major with no padding, and "
    "each starts on a 16-byte boundary.",
    hints=[
        "A `float4` must lie at a multiple of 16 bytes. How many bytes into `x` does the second row of 785 start?",
        "Within its first four floats, every row reaches a 16-byte boundary. Treat the floats before it as the "
        "tail is treated, and start the packs there.",
        "A row that starts at element `start` has a head of `(4 - start % 4) % 4` floats, or `cols` if that is "
        "fewer. The packs cover `(cols - head) / 4` fours from `in + head`, and the tail follows them.",
    ],
    sizes={"rows": 4, "cols": 4001},
    inputs={"x": ("rows", "cols"), "shifts": "rows"},
    outputs={"y": ("rows", "cols")},
    reference=lambda x, shifts: x + shifts[:, None],
    launch=lambda rows: wb.Launch(grid=rows, block=128),
    # Every remainder, and rows that end before their first boundary.
    shapes=[
        {"rows": 1, "cols": range(4, 8)},
        {"rows": 2, "cols": range(5, 12, 2)},
        {"rows": range(21, 28), "cols": 1},
        {"rows": range(4, 8), "cols": range(14, 100, 4)},
        {"rows": range(4, 8), "cols": range(103, 300, 4)},
        {"rows": 3, "cols": range(516, 900, 4)},
        {"rows": range(1100, 1200), "cols": range(5, 12, 2)},
        {"rows": 3, "cols": range(33_001, 34_000, 2)},
    ],
    limits={"global_requests": 480},
    budget=3e8,
)
