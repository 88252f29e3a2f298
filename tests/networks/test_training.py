import os
import signal

import numpy as np
import psutil
import pytest
from numpy_network import NumpyNetwork
from support import edited, line_of, rogue_convolutions, sampled

import workbench as wb
from workbench.networks.examples import EXAMPLES, accuracy, held_out
from workbench.networks.sequential import training_reports
from workbench.system.progress import ProgressMonitor, Stopped

RNG = np.random.default_rng(0)


def assert_same_weights(network, other, **tolerance):
    for ours, theirs in zip(network.weights, other.weights, strict=True):
        for name in theirs:
            np.testing.assert_allclose(ours[name], theirs[name], **tolerance)


def assert_follows_numpy(network, x, targets, steps, batch, rate, loss="cross_entropy"):
    twin = NumpyNetwork(network)
    rows = np.eye(targets.max() + 1)[targets] if targets.ndim == 1 else targets
    result = network.train(x, targets, steps=steps, batch=batch, rate=rate, loss=loss, shuffle=False, checkpoint=4)
    assert (result.status, result.complete, result.steps_kept) == ("passed", True, steps), result
    chosen = np.arange(steps * batch).reshape(steps, batch) % len(x)
    np.testing.assert_allclose(
        result.losses, [twin.step(x[each], rows[each], rate, loss) for each in chosen], rtol=1e-4
    )
    assert_same_weights(network, twin, atol=2e-5)


@pytest.mark.parametrize("loss", sampled(["cross_entropy", "squared_error"], type))
@pytest.mark.slow
def test_every_kind_of_layer_trains_as_in_numpy(device, loss):
    network = wb.Sequential(
        wb.Tanh(),
        wb.Conv2d(2, 3, 3, pad=1, variant="im2col", weight_grad="im2col"),
        wb.LeakyReLU("scalar", input_grad={"variant": "packed", "pack_size": 2}),
        wb.Conv2d(3, 2, 2, 2, variant="atomics_streams", input_grad="cached"),
        wb.Tanh(),
        wb.Linear(12, 7, "padded_rows", pack_size=8, weight_grad={"variant": "tiled", "tile": 8}),
        wb.ReLU(),
        wb.Linear(7, 5, "buffer_rounded", pack_size=1, input_grad="tune"),
        wb.Sigmoid(),
        wb.Softmax(),
        wb.Linear(5, 3),
        wb.Softmax(),
        device=device,
    )
    assert_follows_numpy(
        network, RNG.normal(size=(7, 2, 5, 6)), np.arange(7) % 3, steps=6, batch=3, rate=2.0, loss=loss
    )


@pytest.mark.slow
def test_the_classifiers_first_ten_steps_follow_numpy(device):
    example = EXAMPLES["shapes"]
    batch = example.batch if device == "gpu" else 4
    assert_follows_numpy(wb.Sequential(*example.layers, device=device), *wb.dataset("shapes", 320), 10, batch, 0.05)


def test_the_classifier_learns_shapes(gpu):
    example, (images, labels) = EXAMPLES["shapes"], held_out("shapes", 0)
    network = wb.Sequential(*example.layers, device="gpu")
    assert network.train(*wb.dataset("shapes"), steps=example.steps, rate=example.rate).ok
    assert accuracy(network.forward(images).output, labels) >= 0.95


@pytest.mark.slow
def test_xor_trains_with_rogues_among_its_candidates(device):
    convolution = wb.Conv2d(
        2, 2, 1, variant="tune", sources=rogue_convolutions(), block_tile=32, weight_grad="tune", input_grad="tune"
    )
    network = wb.Sequential(convolution, wb.Sigmoid(), convolution, wb.Sigmoid(), wb.Softmax(), device=device)
    x, labels = wb.dataset("xor")
    result = network.train(x, labels, steps=300, rate=8)
    for layer in (0, 2):
        failed = {
            row["variant"]: row["verdict"]
            for row in result.tunings[layer, "forward"].rows
            if row["verdict"] not in ("timed", "estimated", "skipped")
        }
        assert failed == {"crashing": "crashed", "hanging": "timed out", "hasty": "wrong"}
    assert accuracy(network.forward(x).output, labels) == 1


def trap(action):
    """A Linear kernel that is right until it meets an input above 5."""
    return edited("naive", "sum + float(b[output]);", f"sum + float(b[output]);\n  if (x[0] > 5.0f) {{ {action} }}")


def pair(device, source=None, **options):
    return wb.Sequential(wb.ReLU(), wb.Linear(3, 2, "naive", source=source), device=device, **options)


@pytest.mark.parametrize(
    ("kind", "action"),
    [
        ("out-of-bounds", "y[1ll << 36] = 0;"),
        ("out-of-bounds", "y[7 + output] = 0;"),
        ("mismatch", "y[output] = NAN;"),
        ("timeout", "for (long long start = clock64(); clock64() - start < 20'000'000'000;) {}"),
    ],
)
@pytest.mark.slow
def test_a_fault_in_training_names_its_layer_and_leaves_the_last_checkpoint(device, kind, action):
    x, labels, source = np.ones((8, 3)), np.arange(8) % 2, trap(action)
    x[6, 0] = 9
    network, sound = pair(device, source, timeout=1), pair(device)
    result = network.train(x, labels, steps=8, batch=1, shuffle=False, checkpoint=4)
    assert (result.status, result.layer, result.steps_kept, result.findings[0].kind) == ("failed", 1, 4, kind), result
    assert (result.findings[0].line, result.run.inputs["x"][0, 0]) == (
        None if kind == "mismatch" else line_of(source, "> 5.0f"),
        9,
    )
    assert result.losses[:4] == sound.train(x, labels, steps=4, batch=1, shuffle=False).losses
    assert_same_weights(network, sound, rtol=0)
    assert network.train(x[:2], labels[:2], steps=1).ok


def test_a_fault_in_the_first_step_changes_nothing(device):
    network, untouched = pair(device, trap("y[output] = 0;")), pair(device)
    result = network.train([[9, 1, 1]], [1])
    assert (result.layer, result.findings[0].kind, result.losses) == (1, "mismatch", [])
    assert_same_weights(network, untouched, rtol=0)


def reports(network, monitor):
    return training_reports(network, np.eye(3), [0, 1, 0], 10**9, 0.1, None, "cross_entropy", False, 5, monitor)


def test_stopping_keeps_every_step(device):
    network, sound, monitor = pair(device), pair(device), ProgressMonitor()
    for report in reports(network, monitor):
        if len(report.losses) > 6:
            monitor.stop.set()
    assert (report.ok, report.complete, report.steps_kept) == (True, False, len(report.losses))
    sound.train(np.eye(3), [0, 1, 0], steps=report.steps_kept, shuffle=False)
    assert_same_weights(network, sound, rtol=0)


def test_a_lost_worker_is_no_layers_fault(device):
    for report in reports(pair(device), ProgressMonitor()):
        for child in psutil.Process().children() if len(report.losses) > 6 and report.ok else ():
            if "workbench.runner.serve" in child.cmdline():
                os.kill(child.pid, signal.SIGKILL)
    assert (report.status, report.layer, report.steps_kept >= 5) == ("failed", None, True)


def test_weights_that_overflow_are_not_kept(device):
    network = pair(device)
    result = network.train(np.full((1, 3), 100), [[1, 2]], loss="squared_error", rate=10, checkpoint=2)
    assert (result.status, result.layer) == ("failed", None), result
    assert "lower rate" in result.notes[0]
    assert np.isfinite(result.losses).all()
    assert_same_weights(network, pair(device), rtol=0)
    assert network.train(np.full((1, 3), 1e20), [[1, 2]], loss="squared_error").run.reason.startswith("Its results")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"targets": [0, 2]}, "the class 2"),
        ({"targets": [0]}, r"shape \(2, 2\)"),
        ({"targets": [[1, 0], [2, -1]]}, "negative"),
        ({"batch": 10**12}, "safely index"),
        ({"rate": -1}, "rate must be"),
        ({"steps": 1.5}, "steps must be"),
        ({"loss": "hinge"}, "cross_entropy, squared_error"),
    ],
)
def test_a_wrong_call(options, message):
    with pytest.raises(ValueError, match=message):
        pair("cpu").train(np.ones((2, 3)), **{"targets": [0, 1]} | options)


def test_cross_entropy_of_one_output_is_refused():
    with pytest.raises(ValueError, match="an output for each class"):
        wb.Sequential(wb.Linear(3, 1), wb.Sigmoid(), device="cpu").train(np.eye(3), [0, 1, 0])


def test_a_loss_that_runs_away_without_overflowing_fails_and_is_not_kept():
    network = wb.Sequential(wb.Linear(2, 4), wb.Tanh(), wb.Linear(4, 2), device="cpu")
    before = network.weights[0]["w"]
    training = network.train(*wb.dataset("xor"), steps=10, rate=5, loss="squared_error", batch=4)
    assert (training.status, training.steps_kept) == ("failed", 0)
    assert "The loss grew from" in training.notes[0]
    assert np.array_equal(network.weights[0]["w"], before)


def test_stopping_in_a_slow_step_keeps_those_before_it(monkeypatch):
    monkeypatch.setattr("workbench.networks.training._SECONDS_PER_CALL", 0)
    monkeypatch.setattr("workbench.networks.training._SECONDS_TO_FINISH_A_STEP", 0)
    # It spins on the third sample, whose first value is 7.
    slow = edited("naive", "y[", "while (*(volatile float*)x == 7) {} y[")
    x, targets = np.float32([[1, 0], [0, 1], [7, 0]]), [0, 1, 0]
    stopped, short = (wb.Sequential(wb.Linear(2, 2, "naive", source=slow), device="cpu") for _ in range(2))
    monitor = ProgressMonitor(lambda progress: progress.stage.startswith("Step 3") and monitor.stop.set())
    with pytest.raises(Stopped):
        list(training_reports(stopped, x, targets, 3, 0.1, 1, "cross_entropy", False, 25, monitor))
    assert short.train(x, targets, steps=2, batch=1, shuffle=False).ok
    assert np.array_equal(stopped.weights[0]["w"], short.weights[0]["w"])
