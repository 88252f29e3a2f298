"""Sound kernels whose patterns of global sectors and shared banks are worth counting."""

import numpy as np
from agreement.cases.case import Case, sparse_rows, uniform, whole

from workbench import empty

CASES = [
    Case("partial_warps", lambda rng: [uniform(rng, 180), uniform(rng, 180), empty(180), 180], grid=4, block=50),
    Case("narrow_2d_blocks", lambda rng: [uniform(rng, (17, 30)), empty((30, 17)), 30, 17], grid=(3, 3), block=(12, 6)),
    Case("rgb_to_grey", lambda rng: [whole(rng, (128, 3), 0, 256, "uint8"), empty(128, "uint8")], grid=2, block=64),
    Case(
        "double_tile_columns", lambda rng: [uniform(rng, 256, dtype="float64"), empty(256, "float64")], block=(16, 16)
    ),
    Case("float2_gather", lambda rng: [uniform(rng, (80, 2)), whole(rng, 80, 0, 80), empty((80, 2))], block=80),
    Case("float4_swizzle", lambda rng: [uniform(rng, (64, 4)), empty((64, 4)), empty((64, 4))], block=64),
    Case("array_of_structs", lambda rng: [uniform(rng, (128, 7)), empty(128)], grid=2, block=64),
    Case("interleaved_tree_sum", lambda rng: [whole(rng, 256), empty(2, "int32"), 128], grid=2, block=128),
    Case("ragged_rows", lambda rng: [*sparse_rows(rng, 64, 12, 100), empty(64, "int32")], block=64),
    Case(
        "table_lookup_in_branches",
        lambda rng: [
            whole(rng, 128),
            whole(rng, 128, 0, 200),
            whole(rng, 640, dtype="int16"),
            np.zeros(128, "int32"),
            np.zeros(128, "int16"),
        ],
        block=128,
    ),
]
