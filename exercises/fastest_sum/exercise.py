import workbench as wb

EXERCISE = wb.Exercise(
    "The fastest sum",
    "Add the `n` floats of `x` to `*total`, which starts as zero, as fast as you can. It must be right at any size. "
    "The values are small multiples of a half, so any order of adding them gives the same total.",
    hints=[
        "Atomics on one address take turns. Let each block make just one.",
        "A tree or shuffles cost a block the same however much it has loaded. Launch fewer blocks, and let each "
        "thread first add up many elements in a register.",
        "A `float4` brings four values for one instruction. `n` need not be a multiple of four.",
    ],
    sizes={"n": 10_007},
    inputs={"x": wb.Operand("n", fill=lambda rng, n: rng.choice([-3.5, -2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 3.5], n))},
    outputs={"total": wb.Operand(1, fill=lambda: 0)},
    reference=lambda x: x.sum(),
    tolerance=0,
    launch=lambda n: wb.Launch(threads=n, block=256),
    shapes=[{"n": 1}, {"n": range(34, 256, 4)}, {"n": range(1027, 2000, 4)}, {"n": range(66_001, 70_000, 4)}],
    speed_at={"n": 1 << 23},
    ladder="sum",
    rungs=["atomic", "sequential_tree", "warp_shuffle", "packed"],
)
