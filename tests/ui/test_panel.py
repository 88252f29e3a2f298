import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from support import SMALL, edited, errors, line_of, runaway, sampled, source_of, type_source

import workbench as wb
from workbench.core.card import HOPPER
from workbench.runner.pool import card_of
from workbench.system.folders import data_folder
from workbench.ui import cells
from workbench.ui.drafts import saved_texts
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
    assert ('alt="packed takes about' in panel._explorer._html) == (device == "cpu")
    assert panel._source.editor.marks == []


def test_compare_runs_every_variant_with_its_draft(device):
    panel = wb.panel("linear", "naive", inputs=13, outputs=50, device=device)
    type_source(panel, edited("naive", "sum + float(b[output])", "sum"))
    panel._controls.variant.value = "tiled"
    assert panel.compare().wait().ok
    has_hopper = device == "cpu" or card_of(device).capability == HOPPER
    assert f"{9 + 2 * has_hopper} of 14 variants match NumPy" in panel._explorer._html
    assert ("warpgroups was not run: " in panel._explorer._html) != has_hopper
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


def test_a_cells_source_passes_over_a_draft_that_can_be_read_and_restored():
    type_source(wb.panel("linear", device="cpu"), "// newer")
    panel = wb.panel("linear", source="// the cell's", device="cpu")
    type_source(panel, "// the cell's, edited")
    earlier = panel._source.earlier
    assert "Another panel" not in panel._source.problem.value
    earlier.menu.value = "// newer"
    assert "// newer" in earlier._preview.value
    earlier.restore.click()
    assert panel._source.editor.text == "// newer"
    assert {text for _, text in earlier.menu.options[1:]} == {"// the cell's", "// the cell's, edited"}


def test_panels_that_save_at_once_lose_no_text():
    panels, together = [wb.panel("linear", device="cpu") for _ in range(2)], threading.Barrier(2)

    def edit(which, number):
        together.wait()
        type_source(panels[which], f"// {which} {number}")

    with ThreadPoolExecutor(2) as pool:
        for number in range(15):
            list(pool.map(edit, (0, 1), (number, number)))
            assert {f"// 0 {number}", f"// 1 {number}"} <= saved_texts("linear/naive.cu").keys()


def test_a_cell_run_again_opens_its_panel_as_it_was_left(monkeypatch):
    monkeypatch.setattr(cells.running, "id", "first")
    panel = wb.panel("linear", "tiled", source="// the cell's", device="cpu")
    type_source(panel, "// mine")
    panel._controls.sizes["inputs"].value = "788"
    type_source(wb.panel("linear", "tiled", device="cpu"), "// another panel's")
    again = wb.panel("linear", "tiled", source="// the cell's", device="cpu")
    assert (again._controls.values()["inputs"], again._source.editor.text) == (788, "// mine")
    assert {text for _, text in again._source.earlier.menu.options[1:]} == {"// another panel's", "// the cell's"}
    assert again._controls.variant.label == "tiled · draft"
    assert wb.panel("linear", "tiled", batch=2, device="cpu")._controls.values()["inputs"] == 785
    monkeypatch.setattr(cells.running, "id", "second")
    assert wb.panel("linear", "tiled", source="// the cell's", device="cpu")._controls.values()["inputs"] == 785


@pytest.mark.parametrize("damage", ["[" * 100_000, None])
def test_a_damaged_history_is_set_aside(damage):
    panel = wb.panel("linear", device="cpu", **SMALL)
    panel.run().wait()
    (path,) = data_folder().glob("history/linear/*")
    stored = json.loads(path.read_text())
    stored["entries"][0]["source"] = None
    path.write_text(damage or json.dumps(stored))
    assert panel.run().wait().ok
    assert len(list(path.parent.glob("*.kept"))) == 1


def test_a_tuning_dims_with_the_sizes_and_the_source_but_not_the_variant():
    panel = wb.panel("relu", device="cpu", n=64)
    panel.tune().wait()
    stale = []
    for field, value in [(panel._controls.variant, "packed"), *((panel._controls.sizes["n"], n) for n in ("65", "64"))]:
        field.value = value
        stale.append("kw-stale" in panel._widget._dom_classes)
    type_source(panel, "// edited")
    assert [*stale, "kw-stale" in panel._widget._dom_classes] == [False, True, False, True]


def test_a_bug_opens_by_its_number_and_an_edit_is_not_said_to_have_it():
    gallery = wb.bugs(3, device="cpu")
    gallery.wait()
    assert gallery._menu.label.startswith("3. ")
    assert "It has the bug" in gallery._panel._about.value
    type_source(gallery._panel, "// mended")
    assert "The original has the bug" in gallery._panel._about.value
    with pytest.raises(ValueError, match="numbered from 1"):
        wb.bugs(0)


def test_a_pinned_picture_follows_the_access():
    panel = wb.panel("linear", "tiled", beside={"variant": "naive"}, tab="coalescing", device="cpu", **SMALL)
    panel.run().wait()
    panel._explorer._choose(
        "coalescing", {"line": line_of(source_of("tiled"), "? float(x["), "buffer": "x", "verb": "reads"}
    )
    panel.wait()
    assert [(view["verb"], view["buffer"]) for _, view in panel._explorer._shown] == [("reads", "x")] * 2


def test_an_unfinished_tuning_names_its_winner_so_far():
    tuning = wb.tune("relu", device="cpu", n=64)
    assert ["so far" in repr(each) for each in (tuning, replace(tuning, complete=False))] == [False, True]


def test_restoring_keeps_an_edit_that_cannot_be_saved():
    data_folder().write_text("a file where the folder should be")
    panel = wb.panel("linear", source="// the cell's", device="cpu")
    type_source(panel, "// mine")
    earlier = panel._source.earlier
    earlier.menu.value = "// the cell's"
    earlier.restore.click()
    assert (panel._source.editor.text, [text for _, text in earlier.menu.options[1:]]) == ("// the cell's", ["// mine"])
