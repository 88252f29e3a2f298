"""The tensor-core rungs that matmul and Linear have in 16 bits, in place of those that make floats of TF32."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench.core.card import H100, HOPPER, Card
from workbench.core.operation import Dispatch, Launch, Traits, Variant, traits_of
from workbench.core.tensor_map import MAP_BYTES
from workbench.ops.catalogue.parts import ceil_div, even_share, rung
from workbench.ops.tensor_maps import mapped
from workbench.ops.values import Members, empty

ON_HOPPER: dict[str, Any] = {"capability": HOPPER, "_traits": Traits(no_later_card=True, only_in_16_bits=True)}
_AMPERE = (8, 0)
_THREADS, _STAGES = 256, 4
_PANEL_ROWS, _PANEL_TERMS = 128, 64
PANEL_BYTES = 2 * _PANEL_ROWS * _PANEL_TERMS
_PIECE, _LINE = 8, 64  # elements in one copy of 16 bytes, and in a cache line


@dataclass(frozen=True)
class Product:
    """c = a b + bias, with the operation's own names for the four."""

    m: int
    n: int
    k: int
    names: tuple[str, str, str | None, str]
    by_rows: bool
    """Whether b lies as [n][k]."""

    @property
    def args(self) -> dict[str, Any]:
        sizes = {"m": self.m, "n": self.n, "k": self.k}
        return dict(zip(("a", "b", "bias", "c"), self.names, strict=True)) | sizes

    @property
    def shapes(self) -> dict[str, tuple[int, int]]:
        return {"a": (self.m, self.k), "b": (self.n, self.k) if self.by_rows else (self.k, self.n)}

    def grid(self, rows: int, cols: int) -> tuple[int, int]:
        return ceil_div(self.n, cols), ceil_div(self.m, rows)

    def instance(self, template: str, width: int) -> str:
        return f"{template}<{width}, {str(self.by_rows).lower()}>"

    def fills_card(self, rows: int, cols: int) -> bool:
        across, down = self.grid(rows, cols)
        return across * down >= H100.multiprocessors


def with_narrow_rungs(
    variants: Sequence[Variant | Dispatch],
    launching: Callable[[Callable[[Product], list[Launch]]], Callable[..., Any]],
    *own: Variant,
) -> tuple[Variant | Dispatch, ...]:
    """A ladder for 16 bits. `launching` makes a function of a Product into one of the sizes; `own` rungs go on top."""
    on_ampere: dict[str, Any] = {"capability": _AMPERE, "_traits": Traits(only_in_16_bits=True)}
    rungs = (
        ("tensor_cores_16", "16-bit products, with float sums.", functools.partial(_tiled, pads=False), on_ampere),
        ("aligned_copies", "Pads ragged rows first, for 16-byte copies.", _tiled, on_ampere),
        ("warpgroups_16", "Hopper's wgmma, from swizzled tiles.", _staged, ON_HOPPER),
        ("bulk_copies", "One thread feeds the warpgroups, by bulk copies.", _in_panels, ON_HOPPER),
        ("tensor_copies", "The copy engine cuts the tiles itself, by tensor maps.", _boxed, ON_HOPPER),
        ("persistent", "A block stays for many tiles, and the copy engine stores them.", _persistent, ON_HOPPER),
        ("clusters", "Two blocks share each copy of b.", _in_clusters, ON_HOPPER),
    )
    return (
        *(each for each in variants if isinstance(each, Variant) and not traits_of(each).magnitudes),
        *(
            replace(rung(f"product/{file}", summary, launching(launches), **needs), name=file.removesuffix("_16"))
            for file, summary, launches, needs in rungs
        ),
        *own,
        *(each for each in variants if isinstance(each, Dispatch)),
    )


def tensor_rung(product: Product, card: Card) -> tuple[str, str] | None:
    """`auto`'s choice among these."""
    if card.capability < _AMPERE:
        return None
    if card.capability == HOPPER and product.k >= 2 * _PANEL_TERMS:
        splits_lines = any(cols % _LINE and not cols % _PIECE for _, cols in product.shapes.values())
        if splits_lines and product.m > _PANEL_ROWS and product.fills_card(_PANEL_ROWS, 2 * _PANEL_ROWS):
            return "clusters", "rows start within cache lines, so that L2 is the limit"
        return "persistent", "the sums are long enough to repay fetching the tensor maps"
    if any(cols % _PIECE for _, cols in product.shapes.values()) and product.k > _PANEL_TERMS:
        return "aligned_copies", "rows are ragged, and long enough to repay padding them"
    return "tensor_cores", "they take 16-bit numbers as they are"


def padded_rows(torch: Any, matrix: Any) -> Any:
    """For the library: a copy whose rows are aligned, unless its own are."""
    spare = -matrix.shape[1] % _PIECE
    return torch.nn.functional.pad(matrix, (0, spare)) if spare else matrix


def _padding(product: Product, pads: bool) -> tuple[list[Launch], dict[str, Any]]:
    """The launch that pads ragged rows, if there are any, and the product's arguments after it."""
    args, given, pieces = product.args, product.args, 0
    for name, (rows, cols) in product.shapes.items():
        is_padded = pads and cols % _PIECE != 0
        pitch = cols + -cols % (_LINE if cols > 4 * _LINE else _PIECE) * is_padded
        padded = empty((rows, pitch), "uint16") if is_padded else None
        args |= {name: padded or args[name], f"{name}_pitch": pitch}
        given |= {f"{name}_padded": padded, f"{name}_rows": rows * is_padded, f"{name}_cols": cols}
        given[f"{name}_pitch"] = max(_PIECE, pitch)
        pieces += rows * pitch // _PIECE * is_padded
    return [Launch(kernel="pad_rows", threads=pieces, block=_THREADS, args=given)] if pieces else [], args


def _tiled(product: Product, pads: bool = True) -> list[Launch]:
    first, args = _padding(product, pads)
    tile = 128 if product.fills_card(128, 128) and product.m > 64 else 64
    kernel = product.instance("product", tile)
    return [*first, Launch(kernel=kernel, grid=product.grid(tile, tile), block=_THREADS, args=args)]


def _panels_across(product: Product) -> tuple[int, dict[str, Any]]:
    """How many of b's panels a block takes at a time, with the grid and shared memory that follow."""
    wide = 2 if product.fills_card(_PANEL_ROWS, 2 * _PANEL_ROWS) else 1
    return wide, {"grid": product.grid(_PANEL_ROWS, wide * _PANEL_ROWS), "shared": _STAGES * (1 + wide) * PANEL_BYTES}


def _staged(product: Product) -> list[Launch]:
    (first, args), (wide, geometry) = _padding(product, True), _panels_across(product)
    kernel = product.instance("staged_product", wide)
    return [*first, Launch(kernel=kernel, block=_THREADS, args=args, **geometry)]


def _in_panels(product: Product) -> list[Launch]:
    (wide, geometry), turns = _panels_across(product), ceil_div(product.k, _PANEL_TERMS)
    (across, down), launches, args = geometry["grid"], [], product.args | {"turns": turns}
    for name, rows, count, by_rows in (("a", product.m, down, True), ("b", product.n, across * wide, product.by_rows)):
        panels = empty((count * turns, PANEL_BYTES // 2), "uint16")
        given = {"matrix": args[name], "panels": panels, "rows": rows, "k": product.k}
        launches.append(
            Launch(kernel=f"make_panels<{str(by_rows).lower()}>", grid=(turns, count), block=1024, args=given)
        )
        args[name] = panels
    return [*launches, Launch(kernel=f"product<{wide}>", block=_THREADS + 32, args=args, **geometry)]


def boxes_of(array: Any, shape: Sequence[int], rows: int = 64) -> Members:
    """The tensor map that a Box of common/tensor_copy.cuh takes. `shape` has three axes."""
    return mapped(array, shape, 2, (1, rows, _LINE), swizzle=2 * _LINE)


def _mapped(product: Product) -> tuple[list[Launch], dict[str, Any], int]:
    """Any padding, the arguments with maps for a and b, and a tile's columns."""
    first, args = _padding(product, True)
    maps = {name: boxes_of(args[name], (1, rows, args[f"{name}_pitch"])) for name, (rows, _) in product.shapes.items()}
    return first, args | maps, _PANEL_ROWS * _panels_across(product)[0]


def _boxed(product: Product) -> list[Launch]:
    (first, args, cols), (_, geometry) = _mapped(product), _panels_across(product)
    kernel = product.instance("boxed_product", cols)
    return [*first, Launch(kernel=kernel, block=_THREADS + 128, args=args, **geometry)]


def _persistent(product: Product, kernel: str = "persistent_product", cluster: int = 1) -> list[Launch]:
    first, args, cols = _mapped(product)
    ragged = np.void(bytes(MAP_BYTES))
    args["of_c"] = ragged if product.n % _PIECE else boxes_of(args["c"], (1, product.m, product.n), rows=16)
    blocks = cluster * even_share(math.prod(product.grid(cluster * _PANEL_ROWS, cols)), H100.multiprocessors // cluster)
    kernel, shared = product.instance(kernel, cols), _panels_across(product)[1]["shared"]
    return [
        *first,
        Launch(kernel=kernel, grid=blocks, block=_THREADS + 128, shared=shared + 2 * PANEL_BYTES, args=args),
    ]


def _in_clusters(product: Product) -> list[Launch]:
    return _persistent(product, "paired_product", cluster=2)
