import workbench as wb

EXERCISE = wb.Exercise(
    "Rows with a pitch",
    "`x` is a matrix of `rows` × `cols` floats from `cudaMallocPitch`. Each of its rows starts `pitch` bytes after "
    "the one before, and what lies between them is rubbish. Write a kernel that copies it to `y`, which is row-major "
    "with no gaps.\n\n"
    "It is launched with blocks of 32 × 8 threads, and enough of them to give each element a thread. "
    "`threadIdx.x` and `blockIdx.x` run along a row.",
    hints=[
        "Adding 1 to a `float*` moves it by four bytes, so `x[row * pitch + col]` goes four times too far.",
        "A `char*` moves by bytes. Cast `x` to that, add `row * pitch`, and cast the result back.",
    ],
    sizes={"rows": 16, "cols": 96},
    derived={"stride": lambda cols: (cols + 127) // 128 * 128, "pitch": lambda cols: (cols + 127) // 128 * 512},
    inputs={"x": ("rows", "stride")},
    outputs={"y": ("rows", "cols")},
    reference=lambda x, cols: x[:, :cols],
    tolerance=0,
    launch=lambda rows, cols: wb.Launch(threads=(cols, rows), block=(32, 8)),
    shapes=[
        {"rows": 1, "cols": 1},
        {"rows": range(2, 8), "cols": range(33, 64)},
        {"rows": range(41, 48), "cols": range(2, 8)},
        {"rows": range(65, 72), "cols": range(257, 288)},
    ],
    limits={"global_requests": 150, "excess_store_sectors": 0.5},
)
