"""A matrix with vectors, and the transpose: each element of the matrix is touched once."""

from typing import Any

import numpy as np

from workbench.core.operation import Launch, Operation, Parameter
from workbench.ops.catalogue.parts import (
    BLOCK_SIZE,
    FULL_CARD_THREADS,
    PACK_SIZE,
    by_work,
    ceil_div,
    matrices,
    rung,
    summing,
    thread_per_row,
    warp_per_row,
)
from workbench.ops.values import empty

_MATRIX = "rows", "cols"
_COMMON: dict[str, Any] = {
    "sizes": {"rows": 150, "cols": 785},
    "parameters": {"block_size": BLOCK_SIZE, "pack_size": PACK_SIZE},
    "presets": matrices((150, 785, "for a laptop"), (6000, 785, "the 785 layer"), (4096, 25088, "for a GPU")),
}


def _split_rows(rows: int, cols: int, block_size: int, pack_size: int) -> list[Launch]:
    packs = ceil_div(cols, pack_size)
    # Adding the slices up is serial too, so there are no more of them than rows in each.
    count = min(ceil_div(FULL_CARD_THREADS, packs), round(rows**0.5))
    slices = empty((count, cols))
    return [Launch(threads=(packs, count), block=block_size, args={"slices": slices}), summing(slices, "y")]


def _squares(rows: int, cols: int, tile: int) -> Launch:
    return Launch(grid=(ceil_div(cols, tile), ceil_div(rows, tile)), block=(tile, 8))


OPERATIONS = (
    Operation(
        "matvec",
        formula="y = a x",
        _library=lambda a, x: a @ x,
        inputs={"a": _MATRIX, "x": "cols"},
        outputs={"y": "rows"},
        reference=lambda a, x: a @ x,
        terms=lambda cols: cols,
        flops=lambda rows, cols: 2 * rows * cols,
        variants=(
            rung("matvec/thread_per_output", "One thread per row.", thread_per_row),
            rung("matvec/warp_per_output", "One warp per row.", warp_per_row),
            rung("matvec/packed", "One warp per row, PACK_SIZE floats to a lane.", warp_per_row),
        ),
        **_COMMON,
    ),
    Operation(
        "matvec_transposed",
        formula="y = aᵀ x",
        _library={"plain": lambda a, x: x @ a, "transposed": lambda a, x: a.T @ x},
        inputs={"a": _MATRIX, "x": "rows"},
        outputs={"y": "cols"},
        reference=lambda a, x: x @ a,
        terms=lambda rows: rows,
        flops=lambda rows, cols: 2 * rows * cols,
        variants=(
            rung(
                "matvec_transposed/thread_per_output",
                "One thread per column.",
                lambda cols, block_size: Launch(threads=cols, block=block_size),
            ),
            rung(
                "matvec_transposed/warp_per_output",
                "One warp per column.",
                lambda cols, block_size: warp_per_row(cols, block_size),
            ),
            rung("matvec_transposed/packed", "Packs along the rows, which are split between blocks.", _split_rows),
        ),
        auto=by_work(lambda rows, cols: rows * cols, "warp_per_output", "packed", threshold=1 << 24),
        **_COMMON,
    ),
    Operation(
        "outer",
        formula="a = x yᵀ",
        _library=lambda x, y: x.outer(y),
        inputs={"x": "rows", "y": "cols"},
        outputs={"a": _MATRIX},
        reference=lambda x, y: np.outer(x, y),
        terms=lambda: 1,
        auto=by_work(lambda rows, cols: rows * cols, "thread_per_output", "packed", threshold=1 << 20),
        flops=lambda rows, cols: rows * cols,
        variants=(
            rung(
                "outer/thread_per_output",
                "One thread per output.",
                lambda rows, cols, block_size: Launch(threads=rows * cols, block=block_size),
            ),
            rung("outer/warp_per_row", "One warp per row of outputs.", warp_per_row),
            rung("outer/packed", "One warp per row, PACK_SIZE floats to a lane.", warp_per_row),
        ),
        **_COMMON,
    ),
    Operation(
        "transpose",
        formula="y = xᵀ",
        _library=lambda torch, x: x.T.clone(memory_format=torch.contiguous_format),
        sizes={"rows": 200, "cols": 300},
        parameters={"tile": Parameter(32, (8, 16, 32, 64))},
        inputs={"x": _MATRIX},
        outputs={"y": ("cols", "rows")},
        reference=lambda x: x.T.copy(),
        tolerance=0,
        variants=(
            rung("transpose/naive", "Reads rows and writes columns.", _squares),
            rung("transpose/shared_tile", "Turns each tile round in shared memory.", _squares),
            rung("transpose/padded_tile", "Pads the tile against bank conflicts.", _squares),
            rung(
                "transpose/wide_tile",
                "A wider tile, with all its loads in flight at once.",
                lambda rows, cols: Launch(grid=(ceil_div(rows, 64), ceil_div(cols, 64)), block=(64, 8)),
            ),
        ),
        presets=matrices((200, 300, "for a laptop"), (8192, 8192, "for a GPU")),
    ),
)
