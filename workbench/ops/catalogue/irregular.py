"""A stencil, a sparse product and a sort: work whose edges or data decide what each thread does."""

from collections.abc import Callable
from typing import Any

import numpy as np

from workbench.core.job import Array
from workbench.core.operation import Launch, Operand, Operation
from workbench.ops.accuracy import tolerance_of_sum
from workbench.ops.catalogue.parts import (
    BLOCK_SIZE,
    TILE,
    by_work,
    ceil_div,
    lengths,
    matrices,
    rung,
    thread_per_row,
    tiles,
    warp_per_row,
)
from workbench.ops.values import Unwritten, empty

_KEYS_IN_A_TILE = 2048


def _stencil(x: Array, w: Array, rows: int, cols: int) -> Array:
    padded = np.pad(x, 1)
    return np.asarray(sum(w[i, j] * padded[i : i + rows, j : j + cols] for i, j in np.ndindex(3, 3)))


def _starts(rng: np.random.Generator, rows: int, nonzeros: int) -> Array:
    """Rows as in a graph: some empty, most short and a few very long."""
    sizes = rng.lognormal(0, 1.5, rows)
    return np.concatenate([[0], np.cumsum(rng.multinomial(nonzeros, sizes / sizes.sum()))])


def _row_sums(starts: Array, terms: Array) -> Array:
    if starts[0] != 0 or starts[-1] != len(terms) or (np.diff(starts) < 0).any():
        raise ValueError(f"starts must rise from 0 to the number of nonzeros, {len(terms):,}.")
    return np.bincount(np.repeat(np.arange(len(starts) - 1), np.diff(starts)), terms, len(starts) - 1)


def _sparse_tolerance(
    starts: Array, columns: Array, values: Array, x: Array, expected: Array, are_random: bool
) -> Array:
    squares = _row_sums(starts, np.square(values * x[columns], dtype=np.float64))
    return tolerance_of_sum(expected, squares, np.diff(starts), x.dtype, are_random)


def _sparse_by_the_library(torch: Any, starts: Any, columns: Any, values: Any, x: Any, rows: int, cols: int) -> Any:
    return torch.sparse_csr_tensor(starts, columns, values, (rows, cols), check_invariants=False) @ x


def _passes(bits: int) -> Callable[[int], list[Launch]]:
    """A radix sort's launches. The keys go back and forth between a spare array and y, and end in y."""

    def launches(n: int) -> list[Launch]:
        count = ceil_div(n, _KEYS_IN_A_TILE)
        counts, totals = empty((1 << bits, count), "int32"), empty(1 << bits, "int32")
        sides: tuple[Unwritten | str, ...] = empty(n, "int32"), "y"
        made = []
        for number, shift in enumerate(range(0, 32, bits)):
            source, goal = sides[1 - number % 2] if number else "x", sides[number % 2]
            args = {"from": source, "to": goal, "counts": counts, "totals": totals, "tiles": count, "shift": shift}
            grids = {"count": count, "accumulate": 1 << bits, "scatter": count}
            made += [Launch(kernel=name, grid=grid, block=256, args=args) for name, grid in grids.items()]
        return made

    return launches


OPERATIONS = (
    Operation(
        "stencil",
        formula="y[r, c] = Σ w[i, j] · x[r + i − 1, c + j − 1], with zeros outside",
        _library=lambda torch, x, w: torch.nn.functional.conv2d(x[None, None], w[None, None], padding=1),
        sizes={"rows": 67, "cols": 130},
        parameters={"block_size": BLOCK_SIZE, "tile": TILE},
        inputs={"x": ("rows", "cols"), "w": (3, 3)},
        outputs={"y": ("rows", "cols")},
        reference=_stencil,
        terms=lambda: 9,
        flops=lambda rows, cols: 18 * rows * cols,
        variants=(
            rung("stencil/naive", "Nine loads for each output.", lambda rows, cols, tile: tiles(cols, rows, tile)),
            rung(
                "stencil/shared_tile",
                "A tile and its halo in shared memory.",
                lambda rows, cols, tile: tiles(cols, rows, tile),
            ),
            rung(
                "stencil/in_registers",
                "A column of outputs from a window in registers.",
                lambda rows, cols, block_size: Launch(threads=(cols, ceil_div(rows, 8)), block=block_size),
            ),
        ),
        presets=matrices((67, 130, "for a laptop"), (4096, 4096, "for a GPU")),
    ),
    Operation(
        "spmv",
        formula="y[row] = Σ values[i] · x[columns[i]], for i from starts[row] up to starts[row + 1]",
        _library=_sparse_by_the_library,
        sizes={"rows": 500, "cols": 500, "nonzeros": 5000},
        derived={"bounds": lambda rows: rows + 1},
        parameters={"block_size": BLOCK_SIZE},
        inputs={
            "starts": Operand("bounds", "int32", fill=_starts),
            "columns": Operand("nonzeros", "int32", fill=lambda rng, cols, nonzeros: rng.integers(0, cols, nonzeros)),
            "values": "nonzeros",
            "x": "cols",
        },
        outputs={"y": "rows"},
        reference=lambda starts, columns, values, x: _row_sums(starts, values * x[columns]),
        tolerance=_sparse_tolerance,
        flops=lambda nonzeros: 2 * nonzeros,
        variants=(
            rung("spmv/thread_per_row", "A thread walks a row's nonzeros.", thread_per_row),
            rung("spmv/warp_per_row", "A warp shares a row.", warp_per_row),
            rung(
                "spmv/balanced",
                "Every warp takes as many nonzeros.",
                lambda rows, nonzeros, block_size: [
                    Launch(kernel="clear", threads=rows, block=block_size),
                    Launch(kernel="spmv", threads=32 * ceil_div(nonzeros, 256), block=block_size),
                ],
            ),
        ),
        auto=by_work(lambda nonzeros: nonzeros // 8, "warp_per_row", "balanced"),
        presets={
            "500 rows, 5,000 nonzeros: for a laptop": {"rows": 500, "cols": 500, "nonzeros": 5000},
            "2^20 rows, 2^24 nonzeros: for a GPU": {"rows": 1 << 20, "cols": 1 << 20, "nonzeros": 1 << 24},
        },
    ),
    Operation(
        "sort",
        formula="y = x in rising order",
        _library=lambda x: x.sort(),
        sizes={"n": 10_007},
        inputs={"x": Operand("n", "int32", fill=lambda rng, n: rng.integers(-(1 << 31), 1 << 31, n, np.int32))},
        outputs={"y": Operand("n", "int32")},
        reference=lambda x: np.sort(x),
        variants=(
            rung("sort/one_bit", "Thirty-two passes, of one bit each.", _passes(1)),
            rung("sort/digits", "Four passes, of eight bits each.", _passes(8)),
            rung("sort/staged", "Each tile is put in order before it is stored.", _passes(8)),
        ),
        presets=lengths(24),
    ),
)
