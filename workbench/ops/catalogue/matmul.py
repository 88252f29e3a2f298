"""The matrix product."""

from dataclasses import replace
from typing import Any

from workbench.core.card import Card
from workbench.core.operation import Launch, Operation, Parameter, library_routes
from workbench.ops.catalogue.parts import ceil_div, rung, tiles
from workbench.ops.catalogue.products import Product, padded_rows, tensor_rung, with_narrow_rungs
from workbench.ops.catalogue.tensor_tiles import TENSOR_CORES, suits_tensor_tiles, tiling
from workbench.ops.catalogue.warpgroup_tiles import WARPGROUPS, suits_warpgroups, warpgroup_launches
from workbench.ops.number_formats import FORMATS


def _elements(m: int, n: int, tile: int) -> Launch:
    return tiles(n, m, tile)


def _block_tiles(m: int, n: int, block_tile: int, thread_tile: int) -> Launch:
    return Launch(grid=(ceil_div(n, block_tile), ceil_div(m, block_tile)), block=(block_tile // thread_tile) ** 2)


def _tensor_cores(m: int, n: int, k: int, card: Card) -> list[Launch]:
    return tiling(card, m, n, k, terms_down=True).launches("matmul", "c", m * n)


def _warpgroups(m: int, n: int, k: int) -> list[Launch]:
    return warpgroup_launches("matmul", "c", m, n, k)


def _auto(m: int, n: int, k: int, block_tile: int, card: Card) -> tuple[str, str]:
    if suits_warpgroups(card, m, n, k):
        return "warpgroups", "there is work enough to repay repacking b"
    if suits_tensor_tiles(card) and m * n * k >= 1 << 21 and min(m, n, k) >= 32:
        return "tensor_cores", "there is work enough to fill their pipeline"
    return _without_tensor_cores(m, n, block_tile)


def _without_tensor_cores(m: int, n: int, block_tile: int) -> tuple[str, str]:
    if ceil_div(m, block_tile) * ceil_div(n, block_tile) < 16 or min(m, n) <= 16:
        return "shared_tiles", "there are too few outputs to fill the card with large tiles"
    return "unguarded", "there are outputs enough for large tiles"


def _padded_for_the_library(torch: Any, a: Any, b: Any, n: int, k: int) -> Any:
    padded = torch.nn.functional.pad(b, (0, -n % 8, 0, -k % 8)) if n % 8 or k % 8 else b
    return (padded_rows(torch, a) @ padded)[:, :n]


def _product(m: int, n: int, k: int) -> Product:
    return Product(m, n, k, ("a", "b", None, "c"), by_rows=False)


def _in_16_bits(wide: Operation) -> Operation:
    def auto(m: int, n: int, k: int, block_tile: int, card: Card) -> tuple[str, str]:
        return tensor_rung(_product(m, n, k), card) or _without_tensor_cores(m, n, block_tile)

    return replace(
        wide,
        variants=with_narrow_rungs(wide.variants, lambda launches: lambda m, n, k: launches(_product(m, n, k))),
        auto=auto,
        _library={**library_routes(wide), "padded": _padded_for_the_library},
    )


OPERATIONS = (
    Operation(
        "matmul",
        formula="c = a b",
        _library=lambda a, b: a @ b,
        _formats=FORMATS,
        _in_16_bits=_in_16_bits,
        sizes={"m": 128, "n": 128, "k": 128},
        parameters={
            "tile": Parameter(32, (8, 16, 32)),
            "block_tile": Parameter(128, (64, 128)),
            "thread_tile": Parameter(8, (4, 8)),
            "depth": Parameter(8, (8, 16)),
            "pack_size": Parameter(4, (1, 2, 4)),
        },
        inputs={"a": ("m", "k"), "b": ("k", "n")},
        outputs={"c": ("m", "n")},
        reference=lambda a, b: a @ b,
        terms=lambda k: k,
        flops=lambda m, n, k: 2 * m * n * k,
        variants=(
            rung("matmul/thread_per_row", "One thread per row.", lambda m: Launch(threads=m, block=32)),
            rung("matmul/thread_per_element", "One thread per element.", lambda m, n, tile: tiles(m, n, tile)),
            rung("matmul/coalesced", "Neighbouring threads take neighbouring columns.", _elements),
            rung("matmul/shared_tiles", "Tiles in shared memory.", _elements),
            rung("matmul/register_tiles", "A square of outputs per thread.", _block_tiles),
            rung("matmul/vectorised", "Tiles loaded PACK_SIZE elements at a time.", _block_tiles),
            rung("matmul/warp_tiles", "A compact rectangle per warp.", _block_tiles),
            rung("matmul/double_buffered", "The next tiles load while these are used.", _block_tiles),
            rung("matmul/unguarded", "Inner blocks run with no guards.", _block_tiles),
            rung("matmul/tensor_cores", "Three TF32 products make one of floats.", _tensor_cores, **TENSOR_CORES),
            rung("matmul/warpgroups", "Hopper's wgmma, two warpgroups in turn.", _warpgroups, **WARPGROUPS),
        ),
        auto=_auto,
        presets={
            "128 cubed: for a laptop": {"m": 128, "n": 128, "k": 128},
            "130 × 67 × 45: ragged": {"m": 130, "n": 67, "k": 45},
            **{f"{side:,} cubed: for a GPU": dict.fromkeys("mnk", side) for side in (1024, 4096, 4097)},
        },
    ),
)
