import workbench as wb

EXERCISE = wb.Exercise(
    "Move particles",
    "This kernel moves `n` particles in place: `position += dt * velocity`. Each array holds `3 * n` floats, in "
    "the order x, y, z of particle 0, then x, y, z of particle 1, and so on. It is right, but each request uses "
    "only a third of the memory that it touches. Make its loads and stores coalesced, with the layout as it is.\n\n"
    "It is launched with 256 threads a block, and just enough blocks to give each particle a thread.",
    hints=[
        "When a warp loads its 32 x coordinates, how far apart are they? How many 32-byte sectors is that?",
        "x, y and z all get the same update. Must the three floats of one thread belong to one particle?",
        "Treat each array as `3 * n` unrelated floats, and cover them with a grid-stride loop.",
    ],
    sizes={"n": 1024},
    inputs={"position": ("n", 3), "velocity": ("n", 3), "dt": ()},
    outputs={"position": ("n", 3)},
    reference=lambda position, velocity, dt: position + dt * velocity,
    launch=lambda n: wb.Launch(threads=n, block=256),
    shapes=[{"n": 1}, {"n": range(90, 256)}, {"n": 257}, {"n": range(515, 1000, 4)}, {"n": range(66_001, 70_000, 2)}],
    limits={"excess_load_sectors": 0.5, "excess_store_sectors": 0.5, "global_requests": 360},
    speed_at={"n": 1 << 22},
)
