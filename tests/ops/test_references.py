"""The references against their definitions, and the gradients' kernels against finite differences."""

import numpy as np
import pytest

import workbench as wb
from workbench.compiler.kernel import compile_source
from workbench.core.card import Card
from workbench.ops.accuracy import evaluate
from workbench.ops.choosing import resolve
from workbench.ops.jobs import program_of, refusal
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values

LAYER = {"batch": 3, "inputs": 5, "outputs": 4}
CONV = {"batch": 2, "channels": 2, "filters": 3, "height": 6, "width": 5, "size": 2, "stride": 2, "pad": 1}
GRADIENTS = [
    *((f"linear_{of}_grad", "linear", name, LAYER) for of, name in (("input", "x"), ("weight", "w"), ("bias", "b"))),
    *((f"conv2d_{of}_grad", "conv2d", name, CONV) for of, name in (("input", "x"), ("weight", "w"))),
    *((f"{name}_derivative", name, "x", {"n": 20}) for name in ("relu", "leaky_relu", "sigmoid", "tanh")),
]


def problem_of(name, sizes):
    return Problem(wb.operations[name], checked_values(wb.operations[name], sizes))


@pytest.mark.parametrize(("name", "forward", "varied", "sizes"), GRADIENTS, ids=[each[0] for each in GRADIENTS])
def test_gradients_agree_with_finite_differences(device, name, forward, varied, sizes):
    problem, gradient = problem_of(forward, sizes), wb.operations[name]
    inputs = {key: each.astype(np.float64) for key, each in problem.inputs.items()}
    shape = problem.expected["y"].values.shape
    dy = np.random.default_rng(1).normal(size=shape).astype(np.float32) if "dy" in gradient.inputs else 1

    def loss(at, step):
        moved = inputs[varied].copy()
        moved[at] += step
        return (dy * evaluate(problem.operation, problem.known, inputs | {varied: moved})["y"]).sum()

    slopes = [(loss(at, 1e-6) - loss(at, -1e-6)) / 2e-6 for at in np.ndindex(inputs[varied].shape)]
    arrays = {key: (inputs | {"dy": dy})[key] for key in gradient.inputs}
    for variant in gradient.variants:
        run = wb.run(name, variant.name, arrays=arrays, device=device, **{key: sizes[key] for key in gradient.sizes})
        (computed,) = run.outputs.values()
        np.testing.assert_allclose(computed.ravel(), slopes, atol=1e-5)


def test_conv2d_is_the_sum_that_its_formula_gives():
    problem = problem_of("conv2d", CONV)
    x, w = problem.inputs.values()
    padded = np.pad(x.astype(np.float64), ((0, 0), (0, 0), (1, 1), (1, 1)))
    y = problem.expected["y"].values
    assert y.shape == (2, 3, 4, 3)
    for n, f, r, c in np.ndindex(y.shape):
        assert y[n, f, r, c] == pytest.approx((padded[n, :, 2 * r : 2 * r + 2, 2 * c : 2 * c + 2] * w[f]).sum())


def test_moments_are_those_of_independent_random_values():
    problem, rng = problem_of("linear_moments", {"batch": 1, "inputs": 3, "outputs": 1}), np.random.default_rng(0)
    inputs = problem.inputs
    x, w, b = (
        rng.normal(inputs[f"m_{k}"].ravel(), inputs[f"v_{k}"].ravel() ** 0.5, (400_000, n))
        for k, n in zip("xwb", (3, 3, 1), strict=True)
    )
    y = (x * w).sum(axis=1) + b[:, 0]
    assert problem.expected["m_y"].values.item() == pytest.approx(y.mean(), abs=0.02)
    assert problem.expected["v_y"].values.item() == pytest.approx(y.var(), rel=0.02)


@pytest.mark.parametrize("name", wb.operations)
@pytest.mark.slow
def test_autos_choices_for_a_t4_compile_for_one(name):
    operation, t4 = wb.operations[name], Card("a T4", (7, 5), shared_bytes_per_block=64 * 1024)
    for preset in operation.presets.values():
        values = checked_values(operation, preset)
        request = resolve(operation, "auto", values, t4)
        assert refusal(request, t4) is None
        assert compile_source(program_of(request), "sm_75").succeeded
