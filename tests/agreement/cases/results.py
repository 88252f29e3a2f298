"""Sound kernels whose outputs do not depend on the order in which threads run."""

import numpy as np
from agreement.cases.case import (
    Case,
    awkward_floats,
    awkward_integers,
    bfloat16_bits,
    shuffled_floats,
    sparse_rows,
    uniform,
    whole,
)

from workbench import empty


def integer_pair(rng, count, dtype="int32"):
    return [awkward_integers(rng, count, dtype), awkward_integers(rng, count, dtype)]


def float_triple(rng, count, dtype):
    """The last third nearly cancels in a fused multiply-add, where a second rounding would show."""
    a, b, c = awkward_floats(rng, count, dtype), shuffled_floats(rng, count, dtype), shuffled_floats(rng, count, dtype)
    tail = count // 3
    b[-tail:] = uniform(rng, tail, 4, dtype)
    c[-tail:] = -a[-tail:] * b[-tail:]
    return [a, b, c]


def both_precisions(rng):
    return [awkward_floats(rng, 64), awkward_floats(rng, 64, "float64")]


def maths_arguments(rng, dtype, largest_exponent):
    large = rng.uniform(-1, 1, 32) * 10.0 ** np.linspace(0, largest_exponent, 32)
    return [uniform(rng, 32, 6, dtype), large.astype(dtype)]


def matrix(rng, shape, dtype):
    """Small whole numbers, whose products sum exactly in any order."""
    return whole(rng, shape, -4, 5, dtype)


def zeros(count, dtype="int32"):
    return np.zeros(count, dtype)


def division_arguments(_):
    dividends = np.array([0, 1, -1, 7, -7, -(2**31), -(2**63), 2**40 + 5], "int64")
    divisors = np.array([0, 1, -1, 2, -2, 7, -(2**31), 2**33 + 3] * 2, "int64")
    return [dividends, divisors, empty(256, "int32"), empty(256, "int64")]


def sparse_arguments(rng):
    starts, columns = sparse_rows(rng, 32, 25, 50)
    return [starts, columns, uniform(rng, columns.size), uniform(rng, 50), empty(32)]


def search_arguments(rng):
    frontier = rng.permutation(200)[:45].astype("int32")
    levels = np.full(200, -1, "int32")
    levels[frontier] = 0
    return [*sparse_rows(rng, 200, 7, 200), frontier, levels, zeros(1), frontier.size, 1]


INTEGERS = [
    Case(
        "narrow_integers",
        lambda rng: [
            awkward_integers(rng, 128, "int8"),
            awkward_integers(rng, 128, "int16"),
            empty(256, "int8"),
            empty(384, "int16"),
            empty(192, "int64"),
        ],
        block=64,
    ),
    Case(
        "integer_products",
        lambda rng: [*integer_pair(rng, 64), empty((64, 12), "int32"), empty((64, 2), "int64")],
        block=64,
    ),
    Case("integers_64_bit", lambda rng: [*integer_pair(rng, 64, "int64"), empty((64, 14), "int64")], block=64),
    Case("division_corners", division_arguments, block=64),
    Case(
        "funnel_shifts_and_permutes",
        lambda rng: [*integer_pair(rng, 96, "uint32"), empty((96, 10), "uint32")],
        block=96,
    ),
    Case("packed_dot_products", lambda rng: [*integer_pair(rng, 64), empty((64, 7), "int32")], block=64),
    Case("simd_in_a_word", lambda rng: [*integer_pair(rng, 64, "uint32"), empty((64, 24), "uint32")], block=64),
    Case("integers_128_bit", lambda rng: [*integer_pair(rng, 32, "uint64"), empty((32, 12), "uint64")]),
]

FLOATS = [
    Case("float_rounding_modes", lambda rng: [*float_triple(rng, 96, "float32"), empty((96, 29))], block=96),
    Case(
        "double_rounding_modes", lambda rng: [*float_triple(rng, 64, "float64"), empty((64, 28), "float64")], block=64
    ),
    Case(
        "floats_to_integers",
        lambda rng: [*both_precisions(rng), empty((64, 16), "uint32"), empty((64, 16), "uint64")],
        block=64,
    ),
    Case(
        "conversions_to_floats",
        lambda rng: [
            awkward_integers(rng, 64),
            awkward_integers(rng, 64, "int64"),
            awkward_floats(rng, 64, "float64"),
            empty((64, 20)),
            empty((64, 10), "float64"),
        ],
        block=64,
    ),
    Case(
        "float_special_values",
        lambda rng: [*both_precisions(rng), empty((64, 11)), empty((64, 10), "float64"), empty(64, "int32")],
        block=64,
    ),
    Case(
        "exact_library_functions",
        lambda rng: [*both_precisions(rng), empty((64, 9)), empty((64, 9), "float64"), empty((64, 4), "int32")],
        block=64,
    ),
    Case("float_maths_library", lambda rng: [*maths_arguments(rng, "float32", 37), empty((32, 28))], tolerance=1e-6),
    Case(
        "double_maths_library",
        lambda rng: [*maths_arguments(rng, "float64", 300), empty((32, 24), "float64")],
        tolerance=2e-15,
    ),
    Case("maths_at_the_edges", lambda rng: [awkward_floats(rng, 64), empty((64, 12))], block=64, tolerance=1e-6),
    Case("fast_intrinsics", lambda rng: [uniform(rng, 64, 1.5), empty((64, 12))], block=64, tolerance=2e-6),
    Case(
        "half_arithmetic",
        lambda rng: [
            shuffled_floats(rng, 128, "float16"),
            shuffled_floats(rng, 128, "float16"),
            empty((64, 10), "float16"),
            empty((64, 20), "float16"),
            empty((64, 2), "uint32"),
        ],
        block=64,
    ),
    Case(
        "half_conversions",
        lambda rng: [
            awkward_floats(rng, 64),
            awkward_integers(rng, 64),
            awkward_floats(rng, 64, "float16"),
            empty((64, 16), "float16"),
            empty((64, 8), "int32"),
            empty(64),
        ],
        block=64,
    ),
    Case("half_maths", lambda rng: [uniform(rng, 64, 4, "float16"), empty((32, 24), "float16")], tolerance=2**-10),
    Case(
        "bfloat16_arithmetic",
        lambda rng: [
            bfloat16_bits(shuffled_floats(rng, 128)),
            bfloat16_bits(shuffled_floats(rng, 128)),
            awkward_floats(rng, 64),
            empty((64, 28)),
            empty((64, 2), "int32"),
        ],
        block=64,
    ),
    Case("bfloat16_maths", lambda rng: [uniform(rng, 64, 4), empty((32, 16))], tolerance=2**-7),
]

MEMORY = [
    Case("module_variables", lambda rng: [uniform(rng, 64), empty(64), empty(65, "int32")], block=64),
    Case("generic_pointers", lambda rng: [whole(rng, 64), empty((64, 2), "int32")], block=64, shared=256),
    Case(
        "cache_hints",
        lambda rng: [
            uniform(rng, 96),
            whole(rng, 128),
            whole(rng, 32, 0, 256, "uint8"),
            empty(160),
            empty(128, "int32"),
        ],
    ),
    Case(
        "structs_and_memcpy",
        lambda rng: [whole(rng, (32, 16), 0, 256, "uint8"), empty((32, 16), "uint8"), empty((32, 19), "uint8"), 3],
    ),
]

CONTROL = [
    Case("bytecode_switch", lambda rng: [whole(rng, (64, 24), 0, 256, "uint8"), empty(64, "uint32"), 24], block=64),
    Case(
        "divergent_loops",
        lambda rng: [whole(rng, 90, 1, 200), empty(90, "int32"), empty(90, "int32"), 90],
        grid=2,
        block=48,
    ),
    Case("recursion", lambda rng: [whole(rng, 64, 0, 100_000), empty((64, 3), "int32")], block=64),
    Case("calls_with_structs", lambda rng: [whole(rng, (32, 6), -30, 30), empty(32, "float64"), empty(32, "int32")]),
    Case("function_pointers", lambda rng: [whole(rng, 64, 1, 500), empty((64, 2), "int32")], block=64),
    Case("virtual_calls", lambda rng: [whole(rng, 32, 1, 50), empty(32, "int32")]),
    Case("templates_and_lambdas", lambda rng: [uniform(rng, 192), empty((3, 2), "int64"), 1_000_003], grid=3, block=64),
    Case("inline_ptx", lambda rng: [*integer_pair(rng, 64, "uint32"), empty((64, 14), "uint32")], block=64),
    Case("printf_formats", lambda rng: [whole(rng, 32, -1000, 1000), uniform(rng, 8, 500), empty(32, "int32")]),
]

COOPERATION = [
    Case("counting_barriers", lambda rng: [whole(rng, 160, 0, 300), empty((160, 4), "int32")], grid=2, block=80),
    Case("named_barriers", lambda rng: [whole(rng, 128), empty(96, "int32"), 4], block=96),
    Case("partial_syncwarp", lambda rng: [whole(rng, 64), empty(64, "int32")], block=64),
    Case(
        "shuffle_widths",
        lambda rng: [
            awkward_integers(rng, 64),
            uniform(rng, 64, 9, "float64"),
            empty((64, 20), "int32"),
            empty((64, 3), "float64"),
        ],
        block=64,
    ),
    Case("shuffles_in_both_arms", lambda rng: [whole(rng, 64), empty(128, "int32")], block=64),
    Case("votes_and_matches", lambda rng: [awkward_integers(rng, 64), empty((64, 13), "uint32")], block=64),
    Case("group_tiles", lambda rng: [whole(rng, 64), empty((64, 9), "int32")], block=(16, 4)),
    Case("coalesced_append", lambda rng: [whole(rng, 192), zeros(1), zeros(192), zeros(1)], grid=3, block=64),
    Case("group_memcpy_async", lambda rng: [whole(rng, 384), empty(64, "int32"), 3], block=64),
    Case("pipeline_stages", lambda rng: [whole(rng, 320), empty(64, "int32"), 5], block=64),
    Case("async_double_buffer", lambda rng: [whole(rng, 870), empty(64, "int32"), 870], block=64),
]

ATOMICS = [
    Case(
        "integer_atomics",
        lambda rng: [whole(rng, 96, -(10**6), 10**6), whole(rng, 13, 0, 10**5), empty(12, "int32")],
        block=96,
    ),
    Case(
        "wide_atomics",
        lambda rng: [
            awkward_integers(rng, 80, "uint64"),
            whole(rng, 8, 0, 2**60, "uint64"),
            whole(rng, 4, 0, 999, "uint16"),
        ],
        grid=2,
        block=40,
    ),
    Case(
        "floating_atomics",
        lambda rng: [
            matrix(rng, 128, "float32"),
            zeros(4, "float32"),
            zeros(4, "float64"),
            zeros(4, "float16"),
            zeros(8, "float16"),
            zeros(4, "uint16"),
            zeros(8, "uint16"),
        ],
        grid=2,
        block=64,
    ),
    Case(
        "compare_and_swap_loops",
        lambda rng: [uniform(rng, 80), np.full(3, -np.inf, "float32"), np.ones(1, "uint64")],
        grid=2,
        block=40,
    ),
    Case("spin_lock_in_a_warp", lambda rng: [whole(rng, 96), zeros(1), zeros(1)], grid=3),
    Case(
        "atomic_ref_handoff", lambda rng: [whole(rng, 64), zeros(2), empty(32, "int32"), empty(32, "int32")], block=64
    ),
]

TENSOR_CORES = [
    Case(
        "wmma_half_gemm",
        lambda rng: [
            matrix(rng, 1024, "float16"),
            matrix(rng, 1024, "float16"),
            matrix(rng, 1024, "float32"),
            empty((32, 32)),
        ],
        block=128,
    ),
    Case(
        "wmma_half_shapes",
        lambda rng: [
            matrix(rng, 1024, "float16"),
            matrix(rng, 1024, "float16"),
            empty((3, 256), "float16"),
            empty((3, 256)),
        ],
    ),
    Case(
        "wmma_other_types",
        lambda rng: [
            bfloat16_bits(matrix(rng, 512, "float32")),
            matrix(rng, 256, "float32") * np.float32(1 + 2**-13),
            awkward_integers(rng, 512, "int8"),
            matrix(rng, 64, "float64"),
            empty((2, 256)),
            empty(256, "int32"),
            empty(64, "float64"),
        ],
    ),
    Case(
        "mma_16_bit",
        lambda rng: [
            matrix(rng, 384, "float16"),
            bfloat16_bits(matrix(rng, 384, "float32")),
            empty((3, 128)),
            empty(128, "float16"),
        ],
    ),
    Case(
        "mma_other_types",
        lambda rng: [
            matrix(rng, 192, "float32") * np.float32(1 + 2**-13),
            awkward_integers(rng, 768, "int8"),
            matrix(rng, 64, "float64"),
            empty(128),
            empty(128, "int32"),
            empty(64, "float64"),
        ],
    ),
    Case("ldmatrix_forms", lambda rng: [awkward_integers(rng, 128, "uint32"), empty((32, 14), "uint32")]),
]

COURSE = [
    Case("bitonic_sort", lambda rng: [uniform(rng, 256)], grid=2, block=128),
    Case("blelloch_scan", lambda rng: [whole(rng, 256), empty(256, "int32"), 256], block=128, shared=4 * 264),
    Case(
        "blur_with_halo",
        lambda rng: [whole(rng, (21, 37), 0, 256, "uint8"), empty((21, 37), "uint8"), 37, 21],
        grid=(3, 3),
        block=(16, 8),
    ),
    Case("sparse_matrix_vector", sparse_arguments, grid=4, block=64),
    Case("n_body", lambda rng: [uniform(rng, (96, 4)), empty((96, 3)), 96], grid=3, tolerance=1e-5),
    Case("breadth_first_step", search_arguments, grid=2),
    Case("radix_pass", lambda rng: [awkward_integers(rng, 128, "uint32"), empty(128, "uint32"), 8], block=128),
    Case(
        "merge_path",
        lambda rng: [np.sort(whole(rng, 170)), np.sort(whole(rng, 133)), empty(303, "int32"), 170, 133],
        grid=2,
    ),
    Case(
        "layer_norm",
        lambda rng: [uniform(rng, (4, 200), 3), uniform(rng, 200), uniform(rng, 200), empty((4, 200)), 200],
        grid=4,
        block=96,
        tolerance=1e-6,
    ),
]

CASES = [*INTEGERS, *FLOATS, *MEMORY, *CONTROL, *COOPERATION, *ATOMICS, *TENSOR_CORES, *COURSE]
