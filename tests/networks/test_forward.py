import numpy as np
import pytest
from numpy_network import NumpyNetwork
from support import edited, line_of, source_of

import workbench as wb

RNG = np.random.default_rng(0)


def story(device, variant, **options):
    """On the emulator, the narrowest hidden layer that the library's rule still gives to the packed kernel."""
    hidden = 6000 if device == "gpu" else 168
    return wb.Sequential(wb.Linear(785, hidden, variant, **options), wb.ReLU(), wb.Linear(hidden, 784), device=device)


def test_the_785_network_fails_in_layer_0(device):
    result = story(device, "dispatch_buggy").forward(RNG.normal(size=(2, 785)))
    assert (result.status, result.layer, result.output) == ("failed", 0, None)
    assert (result.findings[0].kind, result.findings[0].line) == (
        "misaligned",
        line_of(source_of("packed"), "reinterpret_cast"),
    )
    assert repr(result).startswith("Layer 0, Linear(785, ")
    assert "w" in wb.plots.alignment(result.run).headline.split()


@pytest.mark.parametrize("fix", ["dispatch_fixed", "padded_rows", "peeled"])
def test_it_matches_numpy_under_each_real_fix(device, fix):
    network, x = story(device, fix), RNG.normal(size=(2, 785)).astype(np.float32)
    result = network.forward(x)
    assert result.ok, result
    np.testing.assert_allclose(result.output, NumpyNetwork(network).forward(x), atol=1e-5)
    assert sum(row["share"] for row in result.rows) == pytest.approx(1)
    assert all((row["time_us"] is None) == (device == "cpu") and row["error"] < 1e-5 for row in result.rows)


@pytest.mark.parametrize(
    ("variant", "pack_size", "floats"), [("padded_rows", 4, 3 * 7), ("padded_rows", 8, 7 * 7), ("peeled", 4, 0)]
)
def test_the_memory_that_padding_costs(variant, pack_size, floats):
    network = wb.Sequential(wb.Linear(17, 5, variant, pack_size=pack_size), device="cpu")
    assert network.forward(np.ones((2, 17))).rows[0]["padding_bytes"] == 4 * floats


def test_means_and_variances(device):
    network = wb.Sequential(wb.Linear(21, 9), wb.ReLU(), wb.Linear(9, 4, moments="fused"), device=device)
    m, v = RNG.normal(size=(3, 21)), RNG.random((3, 21))
    result = network.forward(m, variance=v)
    for weights in network.weights:
        if weights:
            w, v_w = weights["w"], weights["v_w"]
            m, v = m @ w.T + weights["b"], v @ (w**2 + v_w).T + m**2 @ v_w.T + weights["v_b"]
        else:
            m, v = np.maximum(m, 0), v * (m > 0)
    np.testing.assert_allclose(result.output, m, atol=1e-5)
    np.testing.assert_allclose(result.variance, v, rtol=1e-4)
    assert result.rows[2]["variant"] == "fused"


def test_a_wrong_source_and_a_refusal_name_their_layers(device):
    wrong = wb.Linear(4, 3, "naive", source=edited("naive", "sum + float(b[output])", "sum"))
    result = wb.Sequential(wb.Linear(5, 4), wrong, device=device).forward(np.ones((1, 5)))
    assert (result.layer, result.findings[0].kind) == (1, "mismatch")
    result = wb.Sequential(wb.ReLU(), wb.Conv2d(1, 1, 3, pad=1, variant="fully_connected"), device=device).forward(
        np.ones((1, 1, 3, 3))
    )
    assert (result.layer, result.status, result.run.reason) == (1, "refused", "fully_connected needs padding 0.")


def test_a_tuner_with_nothing_that_works_names_its_layer():
    sources = {each.name: "nonsense" for each in wb.operations["relu"].variants}
    result = wb.Sequential(wb.ReLU("tune", sources=sources, pack_size=4), device="cpu").forward([[1.0]])
    assert (result.layer, result.status) == (0, "refused")
    assert "No candidate works" in result.run.reason


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: [wb.Linear(785, 6000), wb.ReLU(), wb.Linear(600, 784)],
            r"Layer 2, Linear\(600, 784\), takes 600 .* 6,000",
        ),
        (
            lambda: [wb.Conv2d(1, 8, 3), wb.Conv2d(4, 8, 3)],
            r"Layer 1, .* 4 × height × width, but layer 0 gives 8 × \? × \?",
        ),
        (lambda: [wb.Linear(4, 4), wb.Conv2d(4, 8, 1)], "Layer 1, "),
        (lambda: [wb.Conv2d(1, 2, 3), wb.Linear(7, 2)], "Layer 1, .* gives 2 × 2 × 2"),
        (lambda: [wb.Conv2d(1, 2, 5)], "Layer 0, .* at least 5 on a side, but a sample of x is 1 × 4 × 4"),
        (lambda: [wb.ReLU], "with its brackets"),
        (lambda: [wb.Linear(0, 2)], "inputs must be from 1"),
        (lambda: [wb.Linear(16, 2, "quick")], "linear has no variant 'quick'"),
        (lambda: [wb.Linear(16, 2, weight_grad={"pack_size": 4})], "linear_weight_grad has no 'pack_size'"),
        (lambda: [wb.Linear(16, 2, sources={})], "sources= adds candidates"),
        (list, "needs layers"),
    ],
)
def test_what_does_not_chain_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        wb.Sequential(*make(), device="cpu").forward(np.ones((1, 1, 4, 4)))


@pytest.mark.parametrize(
    ("x", "variance", "message"),
    [
        ([1, 2], None, r"pass x\[None\]"),
        ([[1, 2], [np.nan, 1]], None, "Sample 1 of x"),
        ([[1, 2]], -1, "cannot be negative"),
        ([[1, 2]], 1, "Layer 1, Tanh, does not carry variances"),
    ],
)
def test_bad_input(x, variance, message):
    layers = [wb.Linear(2, 2), *[wb.Tanh()] * ("Tanh" in message)]
    with pytest.raises(ValueError, match=message):
        wb.Sequential(*layers, device="cpu").forward(x, variance)
