"""Hopper's instructions. Tiles and sums go in and out as they lie, so no layout is taken from the manual."""

import numpy as np
from agreement.cases.case import Case, bfloat16_bits, uniform, whole

from workbench import empty, tensor_map


def small(rng, count):
    """bfloat16s whose sums are exact."""
    return bfloat16_bits(whole(rng, count, -9, 10))


def product(name, tile=lambda rng: small(rng, 8192), sums="float32", **more):
    return Case(f"wgmma_{name}", lambda rng: [tile(rng), empty((128, 8), sums)], block=128, **more)


def box(name, shape, sizes, dtype="int32", swizzle=0, **more):
    return Case(
        f"box_{name}",
        lambda rng: [tensor_map(whole(rng, shape, 1, 256, dtype), sizes, swizzle), empty(sizes, dtype)],
        **more,
    )


def ring(name, **more):
    return Case(f"cluster_{name}", lambda rng: [whole(rng, 256), empty(256, "int32")], grid=8, **more)


CASES = [
    *map(product, ("uneven_steps", "swizzle_32", "swizzle_64", "swizzle_128", "transposed")),
    product("tf32_drops_bits", lambda rng: uniform(rng, 1024), tolerance=2e-6),
    product("mixed_bytes", lambda rng: whole(rng, 4096, 0, 256, "uint8"), "int32"),
    product("half_sums", lambda rng: whole(rng, 4096, 1, 10, "float16").view("uint16"), "uint32"),
    Case(
        "wgmma_from_registers", lambda rng: [small(rng, 256), small(rng, 1024).view("uint32"), empty(1024)], block=128
    ),
    Case("wgmma_two_warpgroups", lambda rng: [whole(rng, 2048, dtype="float32"), empty(1024)], block=256),
    Case("stmatrix_and_elect", lambda rng: [whole(rng, 128, 0, 1 << 31), empty(128, "int32"), empty(32, "int32")]),
    Case("bulk_rows_of_788", lambda rng: [whole(rng, (4, 788), dtype="float32"), empty(32), 788]),
    Case("bulk_rows_of_785", lambda rng: [whole(rng, (4, 785), dtype="float32"), empty(32), 785], fault="misaligned"),
    Case("bulk_stores", lambda rng: [whole(rng, 256), np.zeros(384, "int32")]),
    Case("bulk_between_blocks", lambda rng: [whole(rng, 128), empty(128, "int32")], grid=4),
    Case("bulk_multicast", lambda rng: [whole(rng, 128), empty(256, "int32")], grid=8),
    Case("mbarrier_parities", lambda _: [empty(20, "int32")], block=1),
    Case("mbarrier_bytes_missing", lambda rng: [whole(rng, 16), empty(4, "int32")], block=1),
    Case("mbarrier_in_another_block", lambda rng: [whole(rng, 128), empty(64, "int32")], grid=4),
    box("swizzle_32", (30, 64), (16, 32), "uint8", 32),
    box("swizzle_64", (20, 40), (16, 32), "uint16", 64),
    box("swizzle_128", (12, 40), (8, 32), swizzle=128),
    box("before_its_tensor", (2, 5, 12), (2, 4, 12)),
    box("at_an_odd_element", (12, 40), (8, 32), fault="misaligned"),
    box("in_a_misaligned_tile", (12, 40), (8, 32), fault="misaligned"),
    Case(
        "box_stored_over_the_edge", lambda rng: [whole(rng, 256), tensor_map(np.zeros((10, 36), "int32"), (8, 32), 128)]
    ),
    Case("cluster_registers", lambda _: [empty((48, 8), "uint32")], grid=(6, 4, 2), block=1),
    ring("ring"),
    ring("rank_past_end", fault="out-of-bounds"),
]
