import workbench as wb

EXERCISE = wb.Exercise(
    "A tree with a branch missing",
    "This kernel should set `dots[row]` to the dot product of that row of `x` and that row of `y`. Both are "
    "row-major with `cols` columns. It was right with blocks of 256 threads. Then a tuner found 192 to be faster, "
    "the number was changed throughout, and a third of the terms went missing. Mend the tree.\n\n"
    "It is launched with one block of 192 threads for each row.",
    hints=[
        "Write down the values that `half` takes. Which round does not halve the live sums exactly?",
        "Of three sums, `half` = 1 joins two. The third is never added.",
        "Start from the power of two below 192, and in that round let only the threads that have a partner add.",
    ],
    sizes={"rows": 3, "cols": 768},
    inputs={"x": ("rows", "cols"), "y": ("rows", "cols")},
    outputs={"dots": "rows"},
    reference=lambda x, y: (x * y).sum(axis=1),
    terms=lambda cols: cols,
    launch=lambda rows: wb.Launch(grid=rows, block=192),
    shapes=[
        {"rows": 1, "cols": 1},
        {"rows": 2, "cols": range(3, 32)},
        {"rows": range(261, 270), "cols": range(193, 256, 2)},
        {"rows": 2, "cols": range(4201, 4300, 2)},
    ],
    limits={"global_requests": 200, "longest_thread": 300},
)
