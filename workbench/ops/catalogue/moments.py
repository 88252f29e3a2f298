"""Linear and ReLU on values that each carry a mean, m, and a variance, v."""

from dataclasses import replace
from typing import Any

import numpy as np

from workbench.core.card import Card
from workbench.core.job import Array
from workbench.core.operation import Launch, Operand, Operation, Shape
from workbench.ops.accuracy import random_input
from workbench.ops.catalogue.parts import BLOCK_SIZE, PACK_SIZE, TILE, ceil_div, layers, lengths, rung, summing, tiles
from workbench.ops.catalogue.tensor_tiles import TENSOR_CORES_ON_SQUARES, skinny, tiling
from workbench.ops.catalogue.warpgroup_tiles import WARPGROUPS_ON_SQUARES, suits_warpgroups, warpgroup_launches
from workbench.ops.values import empty


def _moments(name: str, shape: Shape) -> dict[str, Shape | Operand]:
    return {f"m_{name}": shape, f"v_{name}": Operand(shape, fill=lambda rng, shape: np.abs(random_input(rng, shape)))}


def _linear(m_x: Array, v_x: Array, m_w: Array, v_w: Array, m_b: Array, v_b: Array) -> tuple[Array, Array]:
    return m_x @ m_w.T + m_b, v_x @ (m_w**2 + v_w).T + m_x**2 @ v_w.T + v_b


def _separate_products(batch: int, inputs: int, outputs: int, tile: int) -> list[Launch]:
    x_squared, w_moment = empty((batch, inputs)), empty((outputs, inputs))
    squares = (["m_x", None, x_squared], batch * inputs), (["m_w", "v_w", w_moment], outputs * inputs)
    products = ["m_x", "m_w", "m_b", "m_y"], ["v_x", w_moment, "v_b", "v_y"], [x_squared, "v_w", None, "v_y"]
    return [
        *(Launch(kernel="square_and_add", threads=n, block=256, args=[*arrays, n]) for arrays, n in squares),
        *(tiles(outputs, batch, tile, kernel="product", args=[*each, batch, inputs, outputs]) for each in products),
    ]


def _fused(batch: int, outputs: int, tile: int) -> Launch:
    return tiles(outputs, batch, tile)


def _tensor_cores(batch: int, inputs: int, outputs: int, card: Card) -> list[Launch]:
    # The three products make three times the tiles.
    chosen = tiling(card, batch, 3 * outputs, inputs, terms_down=False, may_split=False)
    slices = empty((2, batch * outputs))
    args = {"s_x": empty((batch, inputs)), "slices": slices, "n": batch * inputs}
    (products,) = chosen.launches("linear", "m_y", batch * outputs, args)
    return [
        Launch(kernel="second_moment", threads=batch * inputs, block=256, args=args),
        replace(products, grid=(ceil_div(outputs, chosen.cols), chosen.grid[1], 3)),
        summing(slices, "v_y"),
    ]


def _warpgroups(batch: int, inputs: int, outputs: int) -> list[Launch]:
    return warpgroup_launches("linear", "m_y", outputs, batch, inputs, products=3, results=2)


def _auto(batch: int, inputs: int, outputs: int, card: Card) -> tuple[str, str]:
    if batch <= 48:
        return "skinny", "one pass over the weights can serve 16 samples"
    if suits_warpgroups(card, 3 * outputs, batch, inputs):
        return "warpgroups", "there is work enough to repay repacking m_x and v_x"
    return "tensor_cores", "the batch fills large tiles"


def _in_torch(m_x: Any, v_x: Any, m_w: Any, v_w: Any, m_b: Any, v_b: Any) -> Any:
    return m_b.addmm(m_x, m_w.T), v_b.addmm(v_x, v_w.addcmul(m_w, m_w).T).addmm_(m_x * m_x, v_w.T)


def _in_torch_transposed(m_x: Any, v_x: Any, m_w: Any, v_w: Any) -> Any:
    return m_w @ m_x.T, (v_w.addcmul(m_w, m_w) @ v_x.T).addmm_(v_w, (m_x * m_x).T)


OPERATIONS = (
    Operation(
        "linear_moments",
        formula="m_y = m_x m_wᵀ + m_b;  v_y = v_x (m_w² + v_w)ᵀ + m_x² v_wᵀ + v_b",
        _library={"plain": _in_torch, "transposed": _in_torch_transposed},
        sizes={"batch": 16, "inputs": 785, "outputs": 168},
        parameters={"tile": TILE, "pack_size": PACK_SIZE},
        inputs=_moments("x", ("batch", "inputs")) | _moments("w", ("outputs", "inputs")) | _moments("b", "outputs"),
        outputs={"m_y": ("batch", "outputs"), "v_y": ("batch", "outputs")},
        reference=_linear,
        terms=lambda inputs: 2 * inputs + 1,
        auto=_auto,
        flops=lambda batch, inputs, outputs: 6 * batch * inputs * outputs,
        variants=(
            rung("linear_moments/separate_products", "Three matrix products.", _separate_products),
            rung("linear_moments/fused", "All three from the same tiles.", _fused),
            rung("linear_moments/fused_packed", "The tiles hold packs.", _fused),
            rung(
                "linear_moments/skinny",
                "16 samples share one pass over the weights.",
                lambda batch, inputs, outputs: skinny(batch, inputs, outputs, tiles=(1, 2, 3)),
                **TENSOR_CORES_ON_SQUARES,
            ),
            rung(
                "linear_moments/tensor_cores",
                "Three products side by side on tensor cores.",
                _tensor_cores,
                **TENSOR_CORES_ON_SQUARES,
            ),
            rung(
                "linear_moments/warpgroups",
                "Hopper's wgmma, on the products end to end.",
                _warpgroups,
                **WARPGROUPS_ON_SQUARES,
            ),
        ),
        presets=layers(
            (16, 785, 168, "for a laptop"),
            (16, 785, 6000, "the 785 layer"),
            (256, 785, 6000, "for a GPU"),
            (16, 6000, 784, "the second layer"),
        ),
    ),
    Operation(
        "relu_moments",
        formula="m_y = max(m_x, 0);  v_y = v_x where m_x > 0, else 0",
        _library=lambda torch, m_x, v_x: (m_x.relu(), torch.where(m_x > 0, v_x, 0.0)),
        sizes={"n": 10_007},
        parameters={"block_size": BLOCK_SIZE, "pack_size": PACK_SIZE},
        inputs=_moments("x", "n"),
        outputs={"m_y": "n", "v_y": "n"},
        reference=lambda m_x, v_x: (np.fmax(m_x, 0), np.where(m_x > 0, v_x, 0)),
        tolerance=0,
        flops=lambda n: n,
        variants=(
            rung(
                "relu_moments/separate",
                "A launch for each output.",
                lambda n, block_size: [
                    Launch(kernel=each, threads=n, block=block_size) for each in ("means", "variances")
                ],
            ),
            rung(
                "relu_moments/fused", "One launch for both.", lambda n, block_size: Launch(threads=n, block=block_size)
            ),
            rung(
                "relu_moments/fused_packed",
                "One thread per PACK_SIZE elements.",
                lambda n, block_size, pack_size: Launch(threads=ceil_div(n, pack_size), block=block_size),
            ),
        ),
        presets=lengths(24),
    ),
)
