import workbench as wb

EXERCISE = wb.Exercise(
    "Packs of four, for any length",
    "This kernel should set `y[i] = factor * x[i]` for every `i` below `n`, moving four floats at a time as a "
    "`float4`. It is right for `n = 784`, and faults for `n = 785`. Make it right for every `n`. Giving up the "
    "wide loads and stores earns only part of the marks.\n\n"
    "It is launched with 128 threads a block, and just enough blocks to give a thread to every four elements or "
    "part of that. `x` and `y` each start on a 16-byte boundary, and hold exactly `n` floats.",
    hints=[
        "With `n = 785`, which elements does the last working thread touch?",
        "The guard tests only a pack's first element. A wide load is safe only if all four exist.",
        "Use the `float4` where `first + 4 <= n`. Otherwise loop from `first` up to `n`, one float at a time.",
    ],
    sizes={"n": 4099},
    inputs={"x": "n", "factor": ()},
    outputs={"y": "n"},
    reference=lambda x, factor: factor * x,
    launch=lambda n: wb.Launch(threads=(n + 3) // 4, block=128),
    # Every remainder, a length with no whole pack, and a tail that has a block to itself.
    shapes=[
        {"n": 4},
        {"n": range(1, 4)},
        {"n": range(6, 500, 4)},
        {"n": 513},
        {"n": range(516, 1500, 4)},
        {"n": range(66_001, 70_000, 2)},
    ],
    limits={"global_requests": 90, "global_sectors": 1200},
)
