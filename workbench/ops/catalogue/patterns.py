"""Scan and histogram."""

from dataclasses import replace

import numpy as np

from workbench.core.operation import Launch, Operand, Operation
from workbench.ops.catalogue.parts import (
    BLOCK_SIZE,
    PACK_SIZE,
    ceil_div,
    exact_if_long,
    lengths,
    rung,
    striding,
    summable,
)
from workbench.ops.values import Unwritten, empty


def _scan(n: int, block_size: int, section: int, x: str | Unwritten = "x", y: str | Unwritten = "y") -> list[Launch]:
    """A scan's launches: each section alone, then their totals in the same way, which are added back."""
    sections = ceil_div(n, section)
    totals, scanned = empty(sections), empty(sections)
    first = Launch(kernel="scan", grid=sections, block=block_size, args=[x, y, totals, n])
    if sections == 1:
        return [first]
    last = Launch(kernel="add_offsets", grid=sections - 1, block=block_size, args=[y, scanned, n, section])
    return [first, *_scan(sections, block_size, section, totals, scanned), last]


def _single_pass(n: int, block_size: int) -> list[Launch]:
    tiles = ceil_div(n, 32 * block_size)
    args = {"statuses": empty((tiles + 1, 16), "uint64"), "tiles": tiles}
    return [
        Launch(kernel="clear", threads=tiles + 1, block=block_size, args=args),
        Launch(kernel="scan", grid=tiles, block=block_size, args=args),
    ]


def _histogram(n: int, bins: int, block_size: int, shared: int = 0) -> list[Launch]:
    counting = replace(striding(ceil_div(n, 4), block_size), kernel="histogram", shared=shared)
    return [Launch(kernel="clear", threads=bins, block=block_size), counting]


OPERATIONS = (
    Operation(
        "scan",
        formula="y[i] = x[0] + … + x[i]",
        _library=lambda x: x.cumsum(0),
        sizes={"n": 10_007},
        parameters={"block_size": BLOCK_SIZE, "pack_size": PACK_SIZE},
        inputs={"x": Operand("n", fill=summable)},
        outputs={"y": "n"},
        reference=lambda x: np.cumsum(x),
        terms=lambda n: np.arange(1.0, n + 1),
        tolerance=exact_if_long,
        flops=lambda n: n,
        variants=(
            rung(
                "scan/naive",
                "Every thread adds in every round.",
                lambda n, block_size: _scan(n, block_size, block_size),
            ),
            rung(
                "scan/work_efficient",
                "A tree, up and then down.",
                lambda n, block_size: _scan(n, block_size, 2 * block_size),
            ),
            rung(
                "scan/coarsened",
                "A pack per thread, and shuffles between them.",
                lambda n, block_size, pack_size: _scan(n, block_size, pack_size * block_size),
            ),
            rung("scan/single_pass", "Each block looks back for the sum before it.", _single_pass),
        ),
        presets=lengths(24, 26),
    ),
    Operation(
        "histogram",
        formula="counts[bin] = how many x[i] equal bin",
        sizes={"n": 10_007, "bins": 256},
        parameters={"block_size": BLOCK_SIZE},
        inputs={"x": Operand("n", "int32", fill=lambda rng, n, bins: rng.integers(0, bins, n, np.int32))},
        outputs={"counts": Operand("bins", "int32")},
        reference=lambda x, bins: np.bincount(x[(x >= 0) & (x < bins)], minlength=bins),
        variants=(
            rung("histogram/naive", "Atomics in global memory.", _histogram),
            rung(
                "histogram/privatised",
                "Each block counts in shared memory.",
                lambda n, bins, block_size: _histogram(n, bins, block_size, shared=4 * bins),
            ),
        ),
        presets={label: {**sizes, "bins": 256} for label, sizes in lengths(26).items()},
    ),
)
