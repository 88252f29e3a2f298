"""Mistakes that nearly everyone who optimises a kernel makes once."""

import numpy as np

from workbench.core.operation import Launch, Operand, Operation
from workbench.course.bugs.bug import Bug, forms, like, presets
from workbench.ops.catalogue import operations
from workbench.ops.catalogue.parts import striding

_FOUR_STORES = "tile[row][0] = v.x, tile[row][1] = v.y, tile[row][2] = v.z, tile[row][3] = v.w;"
_DOUBLES_FIRST = """double* values = reinterpret_cast<double*>(memory);
  int* sources = reinterpret_cast<int*>(values + n);"""
_INTS_FIRST = """int* sources = reinterpret_cast<int*>(memory);
  double* values = reinterpret_cast<double*>(sources + n);"""
_TAIL = """  int i = packs * PACK_SIZE + thread;
  if (i < n) c[i] = a[i] OP b[i];
"""
_IN_TWO_STEPS = """float other = values[t + distance];
    __syncwarp();
    values[t] += other;
    __syncwarp();"""

BUGS = (
    Bug(
        "A float4 into a padded tile",
        'Padding cured the bank conflicts, and wide stores were faster. Together they give "misaligned address".',
        "A row of 33 floats is 4 bytes past a multiple of 16. Shared memory wants alignment too.",
        "misaligned",
        Operation(
            "float4_into_padded_tile",
            sizes={"rows": 32},
            inputs={"x": ("rows", 4)},
            outputs={"y": (4, "rows")},
            reference=lambda x: x[::-1].T,
            variants=forms(
                "bugs/padded_tile",
                lambda rows: Launch(grid=1, block=rows),
                {_FOUR_STORES: "*reinterpret_cast<float4*>(tile[row]) = v;"},
            ),
            presets=presets({"rows": 32}, {"rows": 1}),
        ),
    ),
    Bug(
        "A double carved from dynamic shared memory",
        "It works for every even length, and crashes for every odd one.",
        "The doubles start after n ints, which is a multiple of 8 bytes only if n is even. Put the widest type first.",
        "misaligned",
        Operation(
            "carved_double",
            sizes={"n": 33},
            inputs={"x": "n"},
            outputs={"y": Operand("n", "float64")},
            reference=lambda x: x[::-1],
            variants=forms(
                "bugs/carved", lambda n: Launch(grid=1, block=n, shared=12 * n), {_DOUBLES_FIRST: _INTS_FIRST}
            ),
            presets=presets({"n": 33}, {"n": 32}),
        ),
    ),
    Bug(
        "The misaligned load that does not crash",
        "On an H100 the sums are a little off, and no sanitizer says a word.",
        "In local memory the card drops the address's low bits, and reads elements 0 to 3 in place of 1 to 4.",
        "misaligned",
        Operation(
            "silent_local_load",
            sizes={"start": 1},
            may_be_zero=["start"],
            inputs={"x": (8, 16)},
            outputs={"y": 8},
            reference=lambda x, start: x[:, start % 13 :][:, :4].sum(axis=1),
            terms=lambda: 4,
            variants=forms(
                "bugs/local_window",
                lambda: Launch(grid=1, block=8),
                {"{p[0], p[1], p[2], p[3]}": "*reinterpret_cast<const float4*>(p)"},
            ),
            presets=presets({"start": 1}, {"start": 4}),
        ),
    ),
    Bug(
        "The dropped tail",
        "Since the kernel was vectorised, the last few elements are sometimes rubbish.",
        "n / PACK_SIZE rounds down, and nothing handles the rest.",
        "mismatch",
        like(
            operations["add"],
            "dropped_tail",
            forms(
                "elementwise/packed", lambda n, block_size, pack_size: striding(n // pack_size, block_size), {_TAIL: ""}
            ),
            {"n": 103},
            {"n": 104},
        ),
    ),
    Bug(
        "The missing second barrier",
        "Small matrices are right. Large ones are wrong in a few places, and differently each time.",
        "A fast warp loads the next tile over the one that a slow warp is still reading.",
        "race",
        like(
            operations["matmul"],
            "missing_second_barrier",
            forms(
                "matmul/shared_tiles",
                lambda m, n, tile: Launch(threads=(n, m), block=(tile, tile)),
                {"b_tile[i][x];\n    __syncthreads();": "b_tile[i][x];"},
            ),
            {"m": 32, "n": 32, "k": 64, "tile": 16},
            {"k": 16},
            parameters={"tile": operations["matmul"].parameters["tile"]},
        ),
    ),
    Bug(
        "The warp-synchronous sum",
        "It came from an old tutorial, and was right for years. With a newer compiler the sum is wrong.",
        "It trusts a warp's lanes to run in step, and the compiler to keep nothing in a register. Neither is promised.",
        "race",
        like(
            operations["sum"],
            "warp_synchronous_sum",
            forms(
                "bugs/warp_sum", lambda: Launch(grid=1, block=32), {_IN_TWO_STEPS: "values[t] += values[t + distance];"}
            ),
            {"n": 64},
            {"n": 1},
            parameters={},
            defines={},
        ),
    ),
    Bug(
        "The index that overflows",
        "Short signals are right. In a long one, the end is noise.",
        "i * n passes 2³¹ and wraps round to a negative number, although the quotient would have fitted.",
        "out-of-bounds",
        Operation(
            "index_overflow",
            sizes={"n": 1, "m": 1},
            inputs={"x": "n"},
            outputs={"y": "m"},
            reference=lambda x, n, m: x[np.arange(m) * n // m],
            variants=forms("bugs/resample", lambda m: Launch(threads=m, block=256), {"(long long)i": "i"}),
            presets=presets({"n": 48_000, "m": 50_000}, {"n": 40_000}),
        ),
    ),
)
