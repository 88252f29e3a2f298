"""A fully connected layer. Weights are [outputs][inputs], unpadded."""

from dataclasses import replace
from typing import Any

from workbench.core.card import HOPPER, Card
from workbench.core.operation import Dispatch, Launch, Operation, Traits, Variant, library_routes
from workbench.ops.catalogue.parts import PACK_SIZE, ceil_div, layers, rung, tiles
from workbench.ops.catalogue.products import Product, padded_rows, tensor_rung, with_narrow_rungs
from workbench.ops.catalogue.realigned import REALIGNED, suits_realigned
from workbench.ops.catalogue.tensor_tiles import TENSOR_CORES, TF32_CAPABILITY, skinny, suits_tensor_tiles, tiling
from workbench.ops.catalogue.warpgroup_tiles import (
    WARPGROUPS,
    specialised_launches,
    suits_warpgroups,
    warpgroup_launches,
)
from workbench.ops.number_formats import FORMATS
from workbench.ops.values import empty
from workbench.system.folders import KERNELS

_SMALL_LAYER, _FEW_OUTPUTS = 131_072, 4096
_FILLS_WARPGROUPS, _REPAYS_REPACKING = 1 << 25, 1 << 32
_STREAMING = "streaming", "with so few samples, the only cost is reading the weights"
_UNLESS_DIVISIBLE = "fails unless inputs is a multiple of PACK_SIZE"


def _register_tiles(batch: int, outputs: int) -> Launch:
    return Launch(grid=(ceil_div(outputs, 64), ceil_div(batch, 64)), block=256)


def _padded_rows(batch: int, inputs: int, outputs: int, pack_size: int) -> list[Launch]:
    return _padded_first(batch, inputs, outputs, pack_size, "float32")


def _padded_rows_16(batch: int, inputs: int, outputs: int, pack_size: int) -> list[Launch]:
    return _padded_first(batch, inputs, outputs, pack_size, "uint16")


def _padded_first(batch: int, inputs: int, outputs: int, pack_size: int, dtype: str) -> list[Launch]:
    stride = inputs + -inputs % pack_size
    x, w = empty((batch, stride), dtype), empty((outputs, stride), dtype)
    grid = _register_tiles(batch, outputs).grid
    return [
        Launch(kernel="pad_rows", grid=batch, block=256, args={"matrix": "x", "padded": x, "stride": stride}),
        Launch(kernel="pad_rows", grid=outputs, block=256, args={"matrix": "w", "padded": w, "stride": stride}),
        Launch(kernel="linear", grid=grid, block=256, args={"x": x, "w": w, "stride": stride}),
    ]


def _rounding_up(batch: int, inputs: int, outputs: int, pack_size: int) -> dict[str, int]:
    return {"x": -batch * inputs % pack_size, "w": -outputs * inputs % pack_size}


def _library_rule(weights: int, pack_size: int, **tested: int) -> tuple[str, str]:
    if weights <= _SMALL_LAYER:
        return "tiled", f"inputs × outputs = {weights:,} is at most {_SMALL_LAYER:,}"
    large = f"inputs × outputs = {weights:,} is over {_SMALL_LAYER:,}"
    for name, size in tested.items():
        if size % pack_size:
            return "register_tiled", f"{large}, and {name} = {size:,} is not a multiple of {pack_size}"
    sizes = " and ".join(f"{name} = {size:,}" for name, size in tested.items())
    return "packed", f"{large}, and {pack_size} divides {sizes}"


def _streaming(batch: int, inputs: int, outputs: int, pack_size: int) -> Launch:
    return Launch(grid=batch * outputs, block=min(256, 32 * ceil_div(inputs, 32 * 4 * pack_size)))


def _tensor_cores(batch: int, inputs: int, outputs: int, card: Card) -> list[Launch]:
    return tiling(card, batch, outputs, inputs, terms_down=False).launches("linear", "y", batch * outputs)


def _warpgroups(batch: int, inputs: int, outputs: int) -> list[Launch]:
    return warpgroup_launches("linear", "y", outputs, batch, inputs)


def _auto(batch: int, inputs: int, outputs: int, card: Card) -> tuple[str, str]:
    if batch <= 2 and inputs >= 64:
        return _STREAMING
    if card.capability >= TF32_CAPABILITY and batch <= 32 and inputs >= 64:
        return "skinny", "one pass over the weights can serve 16 samples"
    if suits_warpgroups(card, outputs, batch, inputs) and batch * inputs * outputs >= _REPAYS_REPACKING:
        return "warpgroups", "there is work enough to repay repacking x"
    if card.capability == HOPPER and min(inputs, outputs) > 64 and batch * inputs * outputs >= _FILLS_WARPGROUPS:
        return "specialised", "the batch fills large tiles, and repacking x would not pay"
    if suits_tensor_tiles(card) and inputs >= 64 and outputs >= 32:
        return "tensor_cores", "the batch fills large tiles"
    return _without_tensor_cores(batch, outputs)


def _without_tensor_cores(batch: int, outputs: int) -> tuple[str, str]:
    if batch <= 32 or ceil_div(batch, 64) * ceil_div(outputs, 64) < 32:
        return "tiled", "there are too few outputs to fill the card with 64 × 64 tiles"
    return "padded_rows", "the batch fills 64 × 64 tiles, and reuses each padded row enough to pay for the copy"


def _padded_for_the_library(torch: Any, x: Any, w: Any, b: Any) -> Any:
    return torch.nn.functional.linear(padded_rows(torch, x), padded_rows(torch, w), b)


def _product(batch: int, inputs: int, outputs: int) -> Product:
    return Product(batch, outputs, inputs, ("x", "w", "b", "y"), by_rows=True)


def _auto_in_16_bits(batch: int, inputs: int, outputs: int, card: Card) -> tuple[str, str]:
    if inputs < 64:
        return _without_tensor_cores(batch, outputs)
    if batch <= 2:
        return _STREAMING
    if batch * outputs <= _FEW_OUTPUTS:
        return "streaming", "there are too few outputs to fill the card with tiles"
    if suits_realigned(card, batch, inputs, outputs):
        return "realigned", "rows are ragged, and one wave of tiles would not repay padding them"
    return tensor_rung(_product(batch, inputs, outputs), card) or _without_tensor_cores(batch, outputs)


def _in_16_bits(wide: Operation) -> Operation:
    widest = "Eight elements of 2 bytes are one load of 16, so a row must now be a multiple of 8, and 788 crashes too."
    variants = [
        replace(each, launch=_padded_rows_16) if isinstance(each, Variant) and each.launch is _padded_rows else each
        for each in wide.variants
    ]
    return replace(
        wide,
        variants=with_narrow_rungs(
            variants,
            lambda launches: lambda batch, inputs, outputs: launches(_product(batch, inputs, outputs)),
            REALIGNED,
        ),
        auto=_auto_in_16_bits,
        parameters={"pack_size": replace(PACK_SIZE, remarks={8: widest})},
        _library={**library_routes(wide), "padded": _padded_for_the_library},
    )


LINEAR = Operation(
    "linear",
    formula="y = x wᵀ + b",
    _library={
        "plain": lambda torch, x, w, b: torch.nn.functional.linear(x, w, b),
        "no bias": lambda x, w: x @ w.T,
        "transposed": lambda x, w: w @ x.T,
    },
    _formats=FORMATS,
    _in_16_bits=_in_16_bits,
    sizes={"batch": 16, "inputs": 785, "outputs": 6000},
    parameters={"pack_size": PACK_SIZE},
    inputs={"x": ("batch", "inputs"), "w": ("outputs", "inputs"), "b": "outputs"},
    outputs={"y": ("batch", "outputs")},
    reference=lambda x, w, b: x @ w.T + b,
    terms=lambda inputs: inputs + 1,
    flops=lambda batch, inputs, outputs: 2 * batch * inputs * outputs,
    variants=(
        rung(
            "linear/naive", "One thread per output.", lambda batch, outputs: Launch(threads=batch * outputs, block=256)
        ),
        rung("linear/tiled", "16 × 16 tiles in shared memory.", lambda batch, outputs: tiles(outputs, batch, 16)),
        rung("linear/register_tiled", "64 × 64 tiles, 4 × 4 outputs per thread.", _register_tiles),
        rung(
            "linear/packed",
            "Register tiles, loaded PACK_SIZE elements at a time.",
            _register_tiles,
            fault=_UNLESS_DIVISIBLE,
        ),
        Variant(
            "buffer_rounded",
            KERNELS / "linear/packed.cu",
            _register_tiles,
            summary="The packed kernel, with each buffer's length rounded up to PACK_SIZE.",
            fault=_UNLESS_DIVISIBLE,
            _traits=Traits(spare=_rounding_up),
        ),
        rung("linear/padded_rows", "Pads every row to a multiple of PACK_SIZE first.", _padded_rows),
        rung("linear/peeled", "Loads each row's head and tail singly, and the rest in packs.", _register_tiles),
        rung("linear/streaming", "A block per output, for one sample.", _streaming),
        rung("linear/skinny", "16 samples share one pass over the weights.", skinny, **TENSOR_CORES),
        rung("linear/tensor_cores", "Large tiles on tensor cores, at float accuracy.", _tensor_cores, **TENSOR_CORES),
        rung("linear/warpgroups", "Hopper's wgmma, two warpgroups in turn.", _warpgroups, **WARPGROUPS),
        rung(
            "linear/specialised",
            "A third warpgroup cuts w, so nothing is repacked.",
            specialised_launches,
            **WARPGROUPS,
        ),
        Dispatch(
            "dispatch_buggy",
            "A library's rule for choosing a kernel.",
            lambda inputs, outputs, pack_size: _library_rule(inputs * outputs, pack_size, outputs=outputs),
            "may choose the packed kernel without testing inputs",
        ),
        Dispatch(
            "dispatch_fixed",
            "The library's rule once it also tested inputs.",
            lambda inputs, outputs, pack_size: _library_rule(
                inputs * outputs, pack_size, outputs=outputs, inputs=inputs
            ),
        ),
    ),
    auto=_auto,
    presets=layers(
        (16, 785, 6000, "crashes packed"),
        (16, 788, 6000, "three more inputs"),
        (1, 785, 6000, "a single sample"),
        (16, 13, 50, "a small layer"),
        (16, 13, 10084, "few inputs"),
        (16, 785, 164, "under the threshold"),
        (16, 785, 168, "over the threshold"),
        (16, 785, 6001, "one more output"),
        (16, 6000, 784, "the second layer"),
        (256, 785, 6000, "a large batch"),
        (256, 788, 6000, "large, aligned"),
        (1, 788, 6000, "a single sample, aligned"),
        *((batch, 6000, 784, "the second layer") for batch in (1, 256)),
        *((batch, 4096, 1024, "a classifier") for batch in (1, 16, 256)),
        *((batch, 25088, 4096, "for a GPU") for batch in (1, 16, 256)),
    ),
)
OPERATIONS = (LINEAR,)
