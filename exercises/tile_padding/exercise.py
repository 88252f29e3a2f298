import workbench as wb

EXERCISE = wb.Exercise(
    "Clear a bank conflict",
    "This kernel takes running totals along each row: `y[row][col] = x[row][0] + … + x[row][col]`. Both matrices "
    "are row-major, with `rows` rows of exactly 32 floats. It is right, and a tile in shared memory keeps its "
    "global loads and stores coalesced. But its warps queue for that tile. Remove the bank conflicts, and keep "
    "the coalescing.\n\n"
    "It is launched with one block of 64 threads for every 64 rows or part of that.",
    hints=[
        "Shared memory has 32 banks, and consecutive floats lie in consecutive banks. For each use of `tile`, "
        "which banks does one warp touch?",
        "In the middle loop a warp reads down a column. Its addresses are 32 floats apart, so all lie in one bank.",
        "Declare the tile's rows longer than the data needs, by an amount that starts each of 32 rows in a "
        "different bank.",
    ],
    sizes={"rows": 128},
    inputs={"x": ("rows", 32)},
    outputs={"y": ("rows", 32)},
    reference=lambda x: x.cumsum(axis=1),
    terms=lambda: 32,
    launch=lambda rows: wb.Launch(threads=rows, block=64),
    shapes=[
        {"rows": 1},
        {"rows": range(2, 32)},
        {"rows": 65},
        {"rows": range(161, 192)},
        {"rows": range(2101, 2200, 2)},
    ],
    limits={"excess_wavefronts": 32, "shared_wavefronts": 1000, "global_sectors": 1300},
    speed_at={"rows": 1 << 19},
)
