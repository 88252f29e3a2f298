"""Kernels with one fault each, on a line that ends in `// fault`, and sound kernels that resemble them."""

import numpy as np
from agreement.cases.case import Case, uniform, whole

from workbench import empty


def counting(count):
    return np.arange(count, dtype="int32")


FAULTY = [
    Case(
        "histogram_bin_past_end", lambda _: [counting(101), np.zeros(10, "int32"), 10], block=101, fault="out-of-bounds"
    ),
    Case("shared_neighbour_past_end", lambda rng: [uniform(rng, 64), empty(64)], block=64, fault="out-of-bounds"),
    Case("local_index_past_end", lambda _: [counting(32) % 11, empty(32, "int32")], fault="out-of-bounds"),
    Case("constant_index_past_end", lambda rng: [uniform(rng, 40), empty(32), 5], fault="out-of-bounds"),
    Case("word_at_odd_byte", lambda rng: [whole(rng, 32), np.zeros(256, "uint8")], fault="misaligned"),
    Case(
        "doubles_after_odd_ints",
        lambda rng: [uniform(rng, 31, dtype="float64"), empty(31, "float64"), 31],
        block=31,
        shared=12 * 31,
        fault="misaligned",
    ),
    Case("tile_overwritten_early", lambda rng: [uniform(rng, 192), empty(64), 3], block=64, fault="race"),
    Case("syncwarp_between_warps", lambda rng: [uniform(rng, 64), empty(64)], block=64, fault="race"),
    Case("barrier_between_blocks", lambda rng: [uniform(rng, 128), empty(128)], grid=2, block=64, fault="race"),
    Case("shift_in_place", lambda _: [counting(33)], fault="race"),
    Case(
        "plain_reset_of_atomic_counter", lambda rng: [whole(rng, 128, 1), np.ones(1, "int32")], block=128, fault="race"
    ),
    Case(
        "same_flag_from_all",
        lambda rng: [uniform(rng, 128), np.zeros(1, "int32")],
        grid=2,
        block=64,
        fault="race",
        severity="warning",
    ),
    Case("shared_tail_unwritten", lambda rng: [uniform(rng, 50), empty(32), 50], block=64, fault="uninitialized"),
    Case("atomic_into_unwritten", lambda rng: [whole(rng, 32), empty(1, "int32")], fault="uninitialized"),
    Case("async_read_before_wait", lambda rng: [uniform(rng, 64), empty(64)], fault="uninitialized"),
    Case("barrier_skipped_by_a_warp", lambda rng: [uniform(rng, 32), empty(64), 32], block=64, fault="barrier"),
    Case(
        "shuffle_from_absent_lane",
        lambda rng: [uniform(rng, 20), empty(1)],
        block=20,
        fault="barrier",
        severity="warning",
    ),
    Case("failing_assert", lambda _: [counting(32), empty(32, "int32"), 31], fault="assert"),
    Case("beyond_launch_bounds", lambda _: [empty(128)], block=128, fault="launch"),
]

SOUND = [
    Case("neighbouring_bytes", lambda rng: [whole(rng, 128, 0, 256, "uint8"), empty(384, "uint8")], grid=3, block=128),
    Case("volatile_mailbox", lambda rng: [whole(rng, 32), np.zeros(32, "int32"), empty(32, "int32")], block=64),
    Case("global_exchange_in_a_block", lambda rng: [uniform(rng, 192), empty(192), empty(192)], grid=2, block=96),
    Case("barrier_chosen_per_block", lambda rng: [whole(rng, 192), empty(192, "int32")], grid=3, block=64),
    Case("one_based_pointer", lambda rng: [whole(rng, 20), empty(32, "int32"), 1, 20]),
    Case("masked_partial_warp", lambda rng: [whole(rng, 45), empty(45, "int32"), 45], block=64),
    Case("ordered_through_a_third_lane", lambda rng: [whole(rng, 1, 50), empty(32, "int32"), 3]),
]

CASES = [*FAULTY, *SOUND]
