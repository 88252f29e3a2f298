import numpy as np
import pytest
from support import SMALL, edited, errors, sampled

import workbench as wb
from workbench.core.comparison import Comparison
from workbench.ops.catalogue.linear import LINEAR
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values

PRODUCT = "sum += float(x[sample * inputs + k]) * float(w[output * inputs + k]);"
STORE = "y[element] = sum + float(b[output]);"


def run_naive(device, old, new, **sizes):
    return wb.run("linear", "naive", source=edited("naive", old, new), device=device, **SMALL | sizes)


@pytest.mark.parametrize(
    ("store", "words"),
    [
        ("y[element] = element == 47 ? NAN : sum + float(b[output]);", "(1 NaN). y[1, 7] is nan"),
        (f"if (element != 47) {STORE}", "(1 never written). y[1, 7] was never written"),
    ],
)
def test_one_bad_element_fails(device, store, words):
    run = run_naive(device, STORE, store)
    assert errors(run) == [("mismatch", None)]
    assert words in run.findings[0].message


@pytest.mark.slow
def test_one_dropped_term_in_25088_fails(device):
    sizes = {"batch": 1, "inputs": 25088, "outputs": 32}
    assert run_naive(device, PRODUCT, PRODUCT, **sizes).ok
    run = run_naive(device, PRODUCT, f"if (output != 9 || k != 12345) {PRODUCT}", **sizes)
    assert [(finding.kind, finding.count) for finding in run.findings] == [("mismatch", 1)]
    assert "y[0, 9]" in run.findings[0].message


@pytest.mark.parametrize("inputs", sampled([785, 25088], type))
def test_tf32_rounding_fails(device, inputs):
    tf32 = "__uint_as_float((__float_as_uint({}) + 0x1000) & ~0x1fffu)".format
    product = f"sum += {tf32('x[sample * inputs + k]')} * {tf32('w[output * inputs + k]')};"
    assert errors(run_naive(device, PRODUCT, product, inputs=inputs)) == [("mismatch", None)]


@pytest.mark.parametrize("inputs", [1, 13, 785, 25088])
def test_every_order_of_summation_passes(inputs):
    problem = Problem(LINEAR, checked_values(LINEAR, {"batch": 2, "inputs": inputs, "outputs": 100}), seed=inputs)
    x, w, b = problem.inputs.values()
    terms = x[:, None, :] * w
    for total in (terms.cumsum(axis=2)[..., -1], terms[..., ::-1].cumsum(axis=2)[..., -1], terms.sum(axis=2), x @ w.T):
        assert total.dtype == np.float32
        assert Comparison.of("y", total + b, problem.expected["y"]).finding() is None
