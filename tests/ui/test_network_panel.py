import time

import numpy as np
import pytest
from support import SMALL, edited, runaway, type_source

import workbench as wb


def small(device):
    return wb.Sequential(wb.Linear(13, 8, "packed"), wb.ReLU(), wb.Linear(8, 3), device=device)


def test_a_fault_opens_its_picture_and_a_fix_keeps_the_weights(device):
    network = small(device)
    panel = wb.network_panel(network, batch=2)
    assert panel.check().wait().layer == 0
    assert "Layer 0, Linear(13, 8), fails: misaligned" in panel._verdict.value
    assert (panel._explorer._tab, "<img" in panel._explorer._html) == ("alignment", True)
    panel._editor.rows[0].variants["forward"].value = "padded_rows"
    assert panel.check().wait().ok
    assert "120 B, in a copy" in panel._table.value
    assert panel.network.weights[0]["w"] is network.weights[0]["w"]
    panel._carries.index = 1
    assert panel.check().wait().variance.shape == (2, 3)


def test_layers_are_added_sized_and_removed():
    panel = wb.network_panel(small("cpu"), batch=2)
    editor = panel._editor
    editor.adder.value = "Linear"
    assert repr(panel.network.layers[-1]) == "Linear(3, 10)"
    editor.rows[2].sizes["outputs"].value = "4"
    assert "Layer 3, Linear(3, 10), takes 3 values, but layer 2 gives 4" in panel._problem.value
    assert panel.check().wait() is None
    assert "Check the network" in panel._verdict.value
    editor.rows[2].sizes["outputs"].value = "<b>"
    assert "Layer 2: outputs must be a whole number" in panel._problem.value
    assert "<b>" not in panel._problem.value
    editor._remove(editor.rows[2])
    editor._remove(editor.rows[2])
    assert (len(panel.network.layers), panel._problem.value) == (2, "")


def test_training_draws_its_curve_as_it_goes_and_stops(device):
    network = wb.Sequential(wb.Linear(3, 2), device=device)
    before = network.weights[0]["w"]
    panel = wb.network_panel(network, np.eye(3), [0, 1, 0], steps=10**8).train()
    while "the loss is" not in panel._verdict.value:
        assert panel._background._thread.is_alive(), panel._verdict.value
        time.sleep(0.02)
    panel._stop_button.click()
    result = panel.wait()
    assert (result.notes[0], result.steps_kept) == ("Stopped.", len(result.losses))
    assert (network.weights[0]["w"] != before).any()


@pytest.mark.slow
def test_the_xor_example_learns(device):
    assert wb.network_panel("xor", device=device).train().wait().notes == ["It gets 4 of 4 samples right."]


@pytest.mark.slow
def test_tune_uses_edits_and_a_row_loads_into_the_panel(device):
    panel = wb.panel("linear", "naive", device=device, **SMALL)
    type_source(panel, edited("naive", "sum + float(b[output])", "sum"))
    panel.tune().wait()
    page = panel._explorer._html
    assert '>naive, edited</button></td><td class="kw-excess">wrong<' in page
    place = page.partition('">peeled PACK_SIZE=2<')[0].rpartition('"')[2]
    panel._explorer._follow_link({"link": int(place)})
    assert panel.wait().ok
    assert (panel._controls.variant.value, panel._controls.values()["pack_size"]) == ("peeled", 2)


def test_a_network_with_a_bad_size_keeps_its_weights_while_another_is_open():
    panel = wb.network_panel("xor", device="cpu")
    panel._editor.adder.value = "Linear"
    built = panel.network
    panel._editor.rows[0].sizes["filters"].value = "none"
    panel._fields["rate"].value = "0.25"
    panel._example.value = "shapes"
    panel._example.value = "xor"
    assert (panel._editor.rows[0].sizes["filters"].value, panel._fields["rate"].value) == ("none", "0.25")
    panel._editor.rows[0].sizes["filters"].value = str(built.weights[0]["w"].shape[0])
    assert panel.network is built


def test_a_layer_goes_anywhere_and_undo_brings_back_layers_and_weights():
    panel = wb.network_panel(network := small("cpu"), batch=2)
    editor = panel._editor
    editor.place.label, editor.adder.value = "before layer 1", "Linear"
    assert repr(editor.layers()[1]) == "Linear(8, 10)"
    editor.undo.click()
    editor._remove(editor.rows[2])
    assert len(panel.network.layers) == 2
    editor.undo.click()
    assert panel.network.weights[2]["w"] is network.weights[2]["w"]


def test_the_panel_says_when_it_no_longer_trains_the_callers_network():
    panel = wb.network_panel(network := small("cpu"), batch=2)
    assert panel._copy.value == ""
    panel._renew()
    assert "changes a copy" in panel._copy.value
    panel._editor.undo.click()
    assert (panel._copy.value, panel.network) == ("", network)
    panel._editor.rows[0].variants["forward"].value = "tiled"
    assert "changes a copy" in panel._copy.value


def test_the_time_limit_can_be_set_in_the_panel():
    network = wb.Sequential(wb.Linear(3, 2, "naive", source=runaway("cpu")), device="cpu")
    panel = wb.network_panel(network, batch=1)
    panel._timeout.value = "0.25"
    assert "stopped after 0.25 s" in panel.check().wait().findings[0].message
