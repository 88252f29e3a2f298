"""Scaled dot-product attention, causal or not."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.core.card import HOPPER, Card
from workbench.core.formats import roundoff_of
from workbench.core.job import Array
from workbench.core.operation import Launch, Operand, Operation, Values
from workbench.ops.accuracy import UNIT_ROUNDOFF, random_input
from workbench.ops.catalogue.parts import ceil_div, rung
from workbench.ops.catalogue.products import ON_HOPPER, PANEL_BYTES, boxes_of
from workbench.ops.catalogue.warpgroup_tiles import WARPGROUPS
from workbench.ops.number_formats import FORMATS
from workbench.ops.values import empty

_SHAPE = ("batch", "heads", "length", "depth")
_DEEPEST_ONLINE, _DEEPEST_TILE = 1024, 128
_QUERIES_AT_A_TIME = 512
_REPAYS_PANELS = 96
_BARRIER_BYTES = 128


def _shares(q: Array, k: Array, causal: int) -> Iterator[tuple[tuple[int | slice, ...], Array]]:
    """The softmax of the scores, in strips of one head's queries, each with its index. All at once would not fit."""
    length, depth = q.shape[2:]
    for head in np.ndindex(q.shape[:2]):
        for first in range(0, length, _QUERIES_AT_A_TIME):
            end = min(length, first + _QUERIES_AT_A_TIME)
            scores = q[head][first:end] @ k[head][: end if causal else length].T / math.sqrt(depth)
            if causal:
                scores[:, first:][~np.tri(end - first, dtype=bool)] = -np.inf
            scores -= scores.max(axis=1, keepdims=True)
            np.exp(scores, out=scores)
            yield (*head, slice(first, end)), scores / scores.sum(axis=1, keepdims=True)


def _weighted(q: Array, k: Array, v: Array, causal: int, power: int = 1) -> Array:
    """The sum of each output's terms, or of a power of them."""
    result = np.empty_like(v)
    for at, shares in _shares(q, k, causal):
        result[at] = shares**power @ v[at[:2]][: shares.shape[1]] ** power
    return result


def _tolerance(q: Array, k: Array, v: Array, expected: Array, length: int, depth: int, causal: int) -> Array:
    # Tensor cores take each share in the arrays' format, which is one more rounding of each term.
    of_shares = 3 * roundoff_of(v.dtype)
    q, k, v = (each.astype(np.float32) for each in (q, k, v))
    largest_key = np.linalg.norm(k, axis=3, keepdims=True).max(axis=2, keepdims=True)
    # An error in a score is a relative one in its share, and grows with the most that the score could be.
    largest_score = np.linalg.norm(q, axis=3, keepdims=True) * largest_key / math.sqrt(depth)
    roundings = 16 + 8 * math.sqrt(length) + 8 * largest_score
    sizes = np.sqrt(_weighted(q, k, v, causal, power=2) + expected**2)
    return np.asarray((UNIT_ROUNDOFF * roundings + of_shares) * sizes)


def _three_launches(batch: int, heads: int, length: int, depth: int) -> list[Launch]:
    args = {"scores": empty((batch, heads, length, length))}
    return [
        Launch(kernel="score", threads=(length, length, batch * heads), block=(8, 32), args=args),
        Launch(kernel="softmax", grid=batch * heads * length, block=128 if length > 128 else 32, args=args),
        Launch(kernel="weigh", threads=(depth, length, batch * heads), block=(32, 8), args=args),
    ]


def _padded(depth: int) -> int:
    return max(32, 1 << (depth - 1).bit_length())


def _tiled(queries: int, batch: int, heads: int, length: int, depth: int) -> Launch:
    return Launch(kernel=f"attention<{_padded(depth)}>", grid=(ceil_div(length, queries), batch * heads), block=128)


def _too_deep(depth: int, most: int = _DEEPEST_TILE) -> str | None:
    return f"needs a depth of at most {most:,}" if depth > most else None


def _presets(*shapes: tuple[int, int, int, int, int, str]) -> dict[str, Values]:
    return {
        f"{' × '.join(f'{each:,}' for each in sizes)}{', causal' * causal}: {label}": dict(
            zip((*_SHAPE, "causal"), (*sizes, causal), strict=True)
        )
        for *sizes, causal, label in shapes
    }


def _by_the_library(torch: Any, q: Any, k: Any, v: Any, causal: int) -> Any:
    return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=bool(causal))


def _by_its_kernel(name: str) -> Callable[..., Any]:
    def route(torch: Any, q: Any, k: Any, v: Any, causal: int) -> Any:
        with torch.nn.attention.sdpa_kernel(getattr(torch.nn.attention.SDPBackend, name)):
            return _by_the_library(torch, q, k, v, causal)

    return route


_LIBRARY_KERNELS = {"cuDNN": _by_its_kernel("CUDNN_ATTENTION"), "FlashAttention-2": _by_its_kernel("FLASH_ATTENTION")}


def _warpgroups(batch: int, heads: int, length: int, depth: int) -> Launch:
    panels, grid = ceil_div(depth, 64), (ceil_div(length, 128), batch * heads)
    return Launch(kernel=f"attention<{panels}>", grid=grid, block=256, shared=5 * panels * PANEL_BYTES)


def _boxed(kernel: str) -> Callable[..., Launch]:
    def launch(batch: int, heads: int, length: int, depth: int) -> Launch:
        panels, shape = ceil_div(depth, 64), (batch * heads, length, depth)
        maps = {name: boxes_of(name, shape, rows=16 if name == "o" else 64) for name in "qkvo"}
        grid, shared = (batch * heads, ceil_div(length, 128)), 6 * panels * PANEL_BYTES + _BARRIER_BYTES
        return Launch(kernel=f"{kernel}<{64 * panels}>", grid=grid, block=384, shared=shared, args=maps)

    return launch


def _has_no_map(depth: int) -> str | None:
    return "needs a depth that is a multiple of 8, for a tensor map" if depth % 8 else _too_deep(depth)


def _in_tf32(batch: int, heads: int, length: int, depth: int) -> list[Launch]:
    padded, turns = 64 * ceil_div(depth, 64), ceil_div(length, 64)
    parts = padded // 16
    count = batch * heads * turns * parts
    args = {"panels": empty((count, PANEL_BYTES // 4)), "turns": turns, "parts": parts}
    grid, shared = (batch * heads, ceil_div(length, 128)), 8 * PANEL_BYTES + 4 * 128 * padded
    return [
        Launch(kernel="make_panels", grid=count, block=(64, 8), args=args),
        Launch(kernel=f"attention<{padded}>", grid=grid, block=384, shared=shared, args=args),
    ]


def _auto(length: int, depth: int, card: Card) -> tuple[str, str]:
    if depth > _DEEPEST_TILE:
        return "online", "no tile holds keys this deep"
    if card.capability == HOPPER and length >= _REPAYS_PANELS:
        return "warpgroups", "the context is long enough to repay repacking the keys and values"
    return "shared_tiles", "a tile of keys serves 32 queries"


def _auto_in_16_bits(length: int, depth: int, card: Card) -> tuple[str, str]:
    if depth > _DEEPEST_TILE or card.capability < (8, 0):
        return _auto(length, depth, card)
    if card.capability == HOPPER and length >= _REPAYS_PANELS and not _has_no_map(depth):
        return "overlapped", "the context is long enough to fill its pipeline"
    return "tensor_cores", "they take 16-bit numbers as they are"


def _in_16_bits(wide: Operation) -> Operation:
    on_hopper = (
        ("warpgroups", "Both products by Hopper's wgmma.", _warpgroups, lambda depth: _too_deep(depth)),
        ("tensor_copies", "The copy engine feeds the warpgroups.", _boxed("attention"), _has_no_map),
        ("overlapped", "The softmax runs beside the products.", _boxed("overlapped"), _has_no_map),
    )
    rungs = (
        rung(f"attention/{file}", summary, launch, refuse=refuse, **ON_HOPPER)
        for file, summary, launch, refuse in on_hopper
    )
    return replace(
        wide,
        variants=(*wide.variants[:-1], *rungs),
        auto=_auto_in_16_bits,
        _library={"plain": _by_the_library, **_LIBRARY_KERNELS},
    )


OPERATIONS = (
    Operation(
        "attention",
        formula="o = softmax(q kᵀ / √depth) v, for each head",
        _library=_by_the_library,
        _in_16_bits=_in_16_bits,
        _formats=FORMATS,
        _switches=["causal"],
        sizes={"batch": 1, "heads": 2, "length": 96, "depth": 64, "causal": 0},
        may_be_zero=["causal"],
        derived={"element_bytes": lambda: 4},
        # With larger queries a few keys stand out, so that one which is dropped or wrongly masked shows.
        inputs={"q": Operand(_SHAPE, fill=lambda rng, shape: 4 * random_input(rng, shape)), "k": _SHAPE, "v": _SHAPE},
        outputs={"o": _SHAPE},
        reference=lambda q, k, v, causal: _weighted(q, k, v, causal),
        tolerance=_tolerance,
        flops=lambda batch, heads, length, depth, causal: (
            2 * batch * heads * length * depth * (length + 1 if causal else 2 * length)
        ),
        variants=(
            rung("attention/three_launches", "The scores, their softmax, and the weighted values.", _three_launches),
            rung(
                "attention/online",
                "A running softmax, so that no score is stored.",
                lambda batch, heads, length, depth: Launch(
                    kernel=f"attention<{_padded(depth) // 32}>", grid=(ceil_div(length, 8), batch * heads), block=256
                ),
                refuse=lambda depth: _too_deep(depth, _DEEPEST_ONLINE),
            ),
            rung(
                "attention/shared_tiles",
                "Keys and values in shared memory, for 32 queries.",
                lambda batch, heads, length, depth: _tiled(32, batch, heads, length, depth),
                refuse=lambda depth: _too_deep(depth),
            ),
            rung(
                "attention/tensor_cores",
                "Both products on the tensor cores.",
                lambda batch, heads, length, depth: _tiled(64, batch, heads, length, depth),
                refuse=lambda depth, element_bytes: (
                    "needs dtype bfloat16 or float16" if element_bytes > 2 else _too_deep(depth)
                ),
                capability=(8, 0),
            ),
            replace(
                rung("attention/warpgroups_32", "Hopper's wgmma, at float accuracy.", _in_tf32, **WARPGROUPS),
                name="warpgroups",
                refuse=lambda depth: _too_deep(depth),
            ),
        ),
        auto=_auto,
        presets=_presets(
            (1, 2, 96, 64, 0, "for a laptop"),
            (8, 12, 1024, 64, 1, "a small transformer"),
            (1, 8, 4096, 128, 1, "a long context"),
        ),
    ),
)
