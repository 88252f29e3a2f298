import workbench as wb

EXERCISE = wb.Exercise(
    "A habit from the CPU",
    "This kernel sets `gaps[i] = |x[i] − y[i]|` for every `i` below `n`. As on a CPU, each thread has a stretch of "
    "16 neighbouring elements to itself. It is right, but it touches eight times the sectors that it needs. Share "
    "the elements out another way.\n\n"
    "It is launched with 128 threads a block, and one block for every 2,048 elements or part of that.",
    hints=[
        "Stop the clock at `step` 0. How far apart are the addresses of lanes 0 and 1?",
        "What matters is that neighbouring lanes are neighbours at one moment. A thread's own elements may lie far "
        "apart.",
        "Let `threadIdx.x` move the index by 1, and `step` move it by the number of threads in the block.",
    ],
    sizes={"n": 4096},
    inputs={"x": "n", "y": "n"},
    outputs={"gaps": "n"},
    reference=lambda x, y: abs(x - y),
    launch=lambda n: wb.Launch(grid=(n + 2047) // 2048, block=128),
    shapes=[{"n": 1}, {"n": range(129, 256)}, {"n": 2049}, {"n": range(66_001, 70_000, 2)}],
    limits={"global_sectors": 1800, "global_requests": 450},
    speed_at={"n": 1 << 23},
)
