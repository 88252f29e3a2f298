"""The gradients of `linear`, given dy, the gradient of its output."""

from typing import Any

from workbench.core.operation import Launch, Operation
from workbench.ops.catalogue.parts import TILE, layers, rung, tiles

_DY, _X, _W = ("batch", "outputs"), ("batch", "inputs"), ("outputs", "inputs")
_PRODUCT: dict[str, Any] = {
    "sizes": {"batch": 16, "inputs": 785, "outputs": 168},
    "parameters": {"tile": TILE},
    "flops": lambda batch, inputs, outputs: 2 * batch * inputs * outputs,
    "presets": layers(
        (16, 785, 168, "for a laptop"),
        (16, 785, 6000, "the 785 layer"),
        (256, 785, 6000, "a large batch"),
        (16, 25088, 4096, "for a GPU"),
    ),
}


def _over_inputs(batch: int, inputs: int, tile: int) -> Launch:
    return tiles(inputs, batch, tile)


def _over_weights(inputs: int, outputs: int, tile: int) -> Launch:
    return tiles(inputs, outputs, tile)


OPERATIONS = (
    Operation(
        "linear_input_grad",
        formula="dx = dy w",
        _library={"plain": lambda dy, w: dy @ w, "transposed": lambda dy, w: w.T @ dy.T},
        inputs={"dy": _DY, "w": _W},
        outputs={"dx": _X},
        reference=lambda dy, w: dy @ w,
        terms=lambda outputs: outputs,
        variants=(
            rung("linear_input_grad/plain", "One thread per element.", _over_inputs),
            rung("linear_input_grad/tiled", "Tiles in shared memory.", _over_inputs),
        ),
        **_PRODUCT,
    ),
    Operation(
        "linear_weight_grad",
        formula="dw = dyᵀ x",
        _library={"plain": lambda dy, x: dy.T @ x, "transposed": lambda dy, x: x.T @ dy},
        inputs={"dy": _DY, "x": _X},
        outputs={"dw": _W},
        reference=lambda dy, x: dy.T @ x,
        terms=lambda batch: batch,
        variants=(
            rung("linear_weight_grad/plain", "One thread per weight.", _over_weights),
            rung("linear_weight_grad/tiled", "Tiles in shared memory.", _over_weights),
        ),
        **_PRODUCT,
    ),
    Operation(
        "linear_bias_grad",
        formula="db = Σ dy, over the batch",
        _library=lambda dy: dy.sum(0),
        sizes={"batch": 64, "outputs": 168},
        parameters={"tile": TILE},
        inputs={"dy": _DY},
        outputs={"db": "outputs"},
        reference=lambda dy: dy.sum(axis=0),
        terms=lambda batch: batch,
        flops=lambda batch, outputs: batch * outputs,
        variants=(
            rung(
                "linear_bias_grad/plain",
                "One thread per bias.",
                lambda outputs, tile: Launch(threads=outputs, block=tile),
            ),
            rung("linear_bias_grad/tiled", "TILE threads per bias.", lambda outputs, tile: tiles(outputs, 1, tile)),
        ),
        presets={
            "64 × 168: for a laptop": {"batch": 64, "outputs": 168},
            "16 × 6,000: the 785 layer": {"batch": 16, "outputs": 6000},
            "256 × 6,000: a large batch": {"batch": 256, "outputs": 6000},
        },
    ),
)
