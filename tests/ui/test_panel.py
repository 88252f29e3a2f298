import json
import threading

import pytest
from support import SMALL, edited, errors, runaway, sampled, source_of, type_source

import workbench as wb
from workbench.core.card import HOPPER
from workbench.runner.pool import card_of
from workbench.system.folders import data_folder
from workbench.ui.widgets.background import Background

NAIVE = source_of("naive")


def test_the_story_in_one_panel(device):
    panel = wb.panel("linear", "packed", outputs=168, device=device)
    crash = panel.run().wait()
    assert "✗ Misaligned address on line" in panel._explorer._html
    assert 'alt="3 in 4 rows of w start between 16-byte boundaries"' in panel._explorer._html
    assert [mark["line"] for mark in panel._source.editor.marks] == [crash.findings[0].line]

    panel._controls.sizes["inputs"].value = "788"
    assert "kw-stale" in panel._widget._dom_classes
    assert panel.run().wait().ok
    panel._explorer._choose("errors")
    panel.wait()
    assert 'alt="All 2,688 elements of y agree with NumPy"' in panel._explorer._html
    panel._explorer._choose("ladder")
    panel.wait()
    assert ('alt="packed takes' in panel._explorer._html) == (device == "gpu")
    assert panel._source.editor.marks == []


def test_compare_runs_every_variant_with_its_draft(device):
    panel = wb.panel("linear", "naive", inputs=13, outputs=50, device=device)
    type_source(panel, edited("naive", "sum + b[output]", "sum"))
    panel._controls.variant.value = "tiled"
    assert panel.compare().wait().ok
    ran = 12 + (card_of(device).capability == HOPPER)
    assert f"{ran - 3} of {ran} variants match NumPy" in panel._explorer._html
    assert ("(recorded)" in panel._explorer._html) == (device == "cpu")


def test_presets_and_sizes_follow_each_other():
    controls = wb.panel("linear", device="cpu")._controls
    controls.preset.label = "16 × 13 → 10,084: few inputs"
    assert controls.values() == {"batch": 16, "inputs": 13, "outputs": 10084, "pack_size": 4}
    controls.sizes["outputs"].value = "6,000"
    assert controls.preset.label == "your own sizes"
    controls.sizes["inputs"].value = "788"
    assert controls.preset.label.endswith("three more inputs")


def test_a_dispatcher_shows_the_kernel_it_chose_and_why():
    panel = wb.panel("linear", "dispatch_buggy", outputs=164, device="cpu")
    assert panel._source.editor.file == "linear/tiled.cu"
    panel._controls.sizes["outputs"].value = "168"
    assert panel._source.editor.file == "linear/packed.cu"
    assert "chose packed: inputs × outputs = 131,880 is over 131,072" in panel._about.value
    assert panel._controls.variant.label == "dispatch_buggy (faulty)"


def test_bad_sizes_and_compiler_messages_stay_text():
    panel = wb.panel("linear", device="cpu", **SMALL)
    type_source(panel, "#error <img src=x>")
    assert errors(panel.run().wait()) == [("compile", 1)]
    assert "&lt;img src=x&gt;" in panel._explorer._html
    panel._controls.sizes["batch"].value = "<b>"
    assert panel.run().wait() is None
    assert "batch must be a whole number, such as 6000 or 28*28+1, not &#x27;&lt;b&gt;&#x27;" in panel._explorer._html


def test_edits_outlive_the_variant_and_the_panel_and_reset_can_be_undone():
    panel = wb.panel("linear", device="cpu")
    type_source(panel, "// mine ✓")
    panel._controls.variant.value = "tiled"
    panel._controls.variant.value = "naive"
    assert panel._source.editor.text == "// mine ✓"

    later = wb.panel("linear", device="cpu")._source
    assert later.editor.text == "// mine ✓"
    later.reset.click()
    assert later.editor.text == wb.panel("linear", device="cpu")._source.editor.text == NAIVE
    later.reset.click()
    assert wb.panel("linear", device="cpu")._source.editor.text == "// mine ✓"


def write_draft(contents):
    path = data_folder() / "drafts" / "linear" / "naive.cu.json"
    path.parent.mkdir(parents=True)
    path.write_text(contents)
    return path


def test_a_version_1_draft_opens():
    write_draft('{"version": 1, "text": "// kept"}')
    assert wb.panel("linear", device="cpu")._source.editor.text == "// kept"


@pytest.mark.parametrize("contents", ['{"version": 1, "te', "[]", json.dumps({"version": 99, "text": "new"})])
def test_an_unreadable_draft_is_kept_aside(contents):
    path = write_draft(contents)
    source = wb.panel("linear", device="cpu")._source
    assert source.editor.text == NAIVE
    assert "It is kept as" in source.problem.value
    assert [each.read_text() for each in path.parent.iterdir()] == [contents]


def test_an_edit_that_cannot_be_saved_says_so_and_still_lasts():
    data_folder().write_text("a file where the folder should be")
    panel = wb.panel("linear", device="cpu")
    type_source(panel, "// mine")
    assert "could not be saved" in panel._source.problem.value
    panel._controls.variant.value = "tiled"
    panel._controls.variant.value = "naive"
    assert panel._source.editor.text == "// mine"


def test_stop_and_a_newer_run_both_end_a_runaway(device):
    panel = wb.panel("linear", device=device, **SMALL)
    type_source(panel, runaway(device))
    panel.run()
    assert not panel._stop_button.disabled
    panel._stop_button.click()
    assert panel.wait() is None
    assert "Stopped" in panel._progress.value

    panel.run()
    panel._controls.variant.value = "tiled"
    assert panel.run().wait().ok
    assert panel._stop_button.disabled


def test_late_results_and_errors_of_replaced_work_are_dropped():
    shown, go_on = [], threading.Event()

    def slow(monitor, publish):
        go_on.wait()
        publish(lambda: shown.append("old"))
        raise RuntimeError("old")

    background = Background(lambda progress: None, shown.append)
    background.start(slow)
    first = background._thread
    background.start(lambda monitor, publish: publish(lambda: shown.append("new")))
    background.wait()
    go_on.set()
    first.join()
    assert shown == ["new"]

    background.start(slow)
    background.wait()
    assert isinstance(shown[-1], RuntimeError)


def kept_texts():
    return [json.loads(path.read_text())["text"] for path in data_folder().glob("drafts/linear/*.kept")]


def test_two_panels_do_not_lose_each_others_edits():
    first, second = (wb.panel("linear", device="cpu") for _ in range(2))
    type_source(first, "// first")
    type_source(second, "// second")
    type_source(second, "// second, more")
    assert "Another panel had edited" in second._source.problem.value
    assert kept_texts() == ["// first"]


def test_reset_keeps_the_edit_on_disk():
    panel = wb.panel("linear", device="cpu")
    type_source(panel, "// hours of work")
    panel._source.reset.click()
    assert kept_texts() == ["// hours of work"]


@pytest.mark.parametrize(
    "name", sampled([name for name in wb.operations if name != "linear"], lambda name: len(wb.operations[name].sizes))
)
def test_every_operation_has_a_panel(name):
    panel = wb.panel(name, device="cpu")
    assert panel._controls.preset.label.endswith("for a laptop")
    assert panel.run().wait().ok


def test_a_refusal_shows_before_run_is_pressed_and_unused_parameters_dim():
    panel = wb.panel("conv2d", "fully_connected", device="cpu")
    assert "needs padding 0" in panel._about.value
    assert panel.run().wait().status == "refused"
    panel._controls.variant.value = "implicit_gemm"
    assert [name for name, each in panel._controls.parameters.items() if "kw-unused" in each._dom_classes] == [
        "block_size"
    ]


def test_operations_that_share_a_file_do_not_share_its_draft():
    type_source(wb.panel("add", device="cpu"), "// mine")
    assert wb.panel("subtract", device="cpu")._source.editor.text == source_of("scalar", "subtract")
