import workbench as wb

EXERCISE = wb.Exercise(
    "The fastest 785 layer",
    "Compute a Linear layer, `y[sample][output] = b[output] + Σ x[sample][i] * w[output][i]`, as fast as you can. "
    "`x` has `batch` rows of `inputs` floats, `w` has `outputs` such rows, and `y` is `batch` × `outputs`. `batch` "
    "is at most 4, and the other sizes may be anything.",
    hints=[
        "Count the bytes of `x`, `w` and `y` at the size that is timed. Which one array matters?",
        "Let the lanes of a warp walk along one row of `w` together, and join their sums with shuffles.",
        "Load each weight once, and use it for every sample. Rows of 785 floats are not aligned for a `float4`, but "
        "unrolling keeps several loads on their way too.",
    ],
    sizes={"batch": 4, "inputs": 100, "outputs": 40},
    inputs={"x": ("batch", "inputs"), "w": ("outputs", "inputs"), "b": "outputs"},
    outputs={"y": ("batch", "outputs")},
    reference=lambda x, w, b: x @ w.T + b,
    terms=lambda inputs: inputs + 1,
    launch=lambda batch, outputs: wb.Launch(threads=(outputs, batch), block=256),
    shapes=[
        {"batch": 1, "inputs": 1, "outputs": 1},
        {"batch": 2, "inputs": range(3, 32, 2), "outputs": range(261, 300, 2)},
        {"batch": 3, "inputs": range(1027, 1100, 2), "outputs": range(9, 16)},
    ],
    speed_at={"batch": 4, "inputs": 785, "outputs": 6000},
    ladder="linear",
    rungs=["naive", "tiled", "streaming", "skinny"],
)
