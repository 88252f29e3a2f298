"""The panel of a user's own kernel, and the tabs of the launch and the headers in an operation's."""

import html
import json

import numpy as np
import pytest
from own_kernels import NAIVE, SCALE, TILED, product_call, scale_call
from support import SMALL, errors, line_of, type_source

import workbench as wb
from workbench.core.result import evidence
from workbench.system.folders import KERNELS, data_folder
from workbench.ui import cells
from workbench.ui.magic import compile_cell
from workbench.ui.panels.program import ProgramPanel


def type_in(panel, tab, old, new):
    panel._source._buttons[tab].click()
    assert old in panel._source.editor.text
    type_source(panel, panel._source.editor.text.replace(old, new))


def geometry(run):
    (launch,) = evidence(run).launches
    return launch.grid[:2], launch.block[:2]


def versions(panel):
    return [name for _, name in panel._controls.variant.options]


def with_tiled(**more):
    panel = wb.panel(NAIVE, **product_call(16), device="cpu", **more)
    type_source(panel, TILED)
    panel._row.infer.click()
    return panel


def test_sizes_a_second_version_and_all_that_a_ladder_has():
    panel = with_tiled()
    panel._controls.set({"M": 20, "TILE": 8})
    assert "TILE is 8 here, in place of the 16 on line 2" in panel._about.value
    assert geometry(panel.keep("tiled").run().wait()) == ((2, 3), (8, 8))
    assert (versions(panel), panel._source.editor.text) == (["original", "tiled"], TILED.replace("TILE 16", "TILE 8"))

    panel._explorer._choose("diff")
    panel.wait()
    assert "From original to tiled" in panel._explorer._html
    assert "block = TILE, TILE" in panel._explorer._html
    panel._controls.variant.value = "original"
    assert panel._source.editor.text == NAIVE
    assert panel.compare().wait().ok
    for shown in ("2 of 2 versions match NumPy", "original block_x=16 block_y=16", "tiled TILE=8"):
        assert shown in panel._explorer._html


@pytest.mark.slow
def test_the_crash_map_and_the_sweep_vary_a_kernels_sizes():
    panel = wb.panel(SCALE.replace("if (i < n) ", "if (first < n) "), **scale_call(36), tab="crash map", device="cpu")
    assert panel.run().wait().ok
    assert "those where PACK does not divide n" in panel._explorer._html
    panel.sweep("n").wait()
    assert "4 of 6 runs match NumPy" in panel._explorer._html


@pytest.mark.slow
def test_versions_outlive_the_panel_and_a_change_to_the_cell():
    with_tiled().keep("tiled")
    later = wb.panel(f"// changed\n{NAIVE}", "tiled", **product_call(48), device="cpu")
    assert (later._source.editor.text, later._row.formulas["block"].value) == (TILED, "TILE, TILE")
    assert list(wb.compare(NAIVE, **product_call(16), device="cpu").runs) == ["original", "tiled"]
    assert versions(wb.panel(NAIVE, name="another", device="cpu")) == ["original"]


def test_a_draft_of_the_cells_earlier_text_is_among_the_earlier_texts():
    type_source(wb.panel(NAIVE, device="cpu"), "// hours of work")
    later = wb.panel(f"// changed\n{NAIVE}", device="cpu")._source
    assert [text for _, text in later.earlier.menu.options[1:]] == ["// hours of work"]


def test_a_version_that_is_replaced_or_removed_can_be_restored():
    panel = with_tiled().keep("mine")
    type_source(panel, f"{TILED} // better")
    panel.keep("mine")._row.remove.click()
    assert versions(panel) == ["original"]
    later = wb.panel(NAIVE, device="cpu")
    for text in (TILED, f"{TILED} // better"):
        later._row.removed.value = next(at for at, each in enumerate(later._removed) if each.source == text)
        assert (versions(later), later._source.editor.text) == (["original", "mine"], text)


def test_versions_with_one_text_have_their_own_drafts_and_blocks():
    panel = wb.panel(SCALE, **scale_call(), device="cpu")
    for size in (32, 128):
        panel._controls.set({"block_size": size})
        panel.keep(f"<b>{size}")
    type_source(panel, "// only in the last")
    panel._controls.variant.value = "<b>32"
    assert (panel._source.editor.text, panel._controls.values()["block_size"]) == (SCALE, 32)
    assert "<b>128" not in panel._row.said.value
    assert "&lt;b&gt;128" in panel._row.said.value


def test_a_version_1_file_opens_and_an_unreadable_one_is_left_alone():
    folder = data_folder() / "versions" / "scale"
    folder.mkdir(parents=True)
    launch = "block = block_size\ngrid = ceil(n / (block.x * PACK))\n"
    stored = {"name": "old", "source": SCALE, "texts": {"launch": launch}, "settings": {"block_size": 96, "PACK": 3}}
    (folder / "a.json").write_text(json.dumps({"version": 1, **stored, "arguments": {}, "kept_at": 1.5}))
    (folder / "b.json").write_text(newer := json.dumps({"version": 2, **stored}))
    panel = wb.panel(SCALE, "old", **scale_call(), device="cpu")
    assert geometry(panel.run().wait()) == ((2, 1), (96, 1))
    assert "b.json is not shown" in panel._alert.value
    assert (folder / "b.json").read_text() == newer


def test_a_version_that_cannot_be_saved_says_so_and_lasts():
    data_folder().write_text("a file where the folder should be")
    panel = with_tiled().keep("tiled")
    assert "could not be saved" in panel._alert.value
    assert (versions(panel), panel._source.editor.text) == (["original", "tiled"], TILED)


def test_what_was_inferred_can_be_corrected_and_a_slip_is_marked():
    panel = wb.panel(SCALE, **scale_call(), device="cpu")
    assert "scale<<<3, 64>>>" in html.unescape(panel._about.value)
    panel._row.formulas["grid"].value = "ceil(m / 2)"
    panel._source._buttons["launch"].click()
    assert [each["line"] for each in panel._source.editor.marks] == [line_of(panel._source.editor.text, "grid =")]
    assert "There is no m here" in panel.run().wait().reason
    panel._row.formulas["grid"].value = "ceil(n / 2)"
    type_in(panel, "arguments", "in = given(n)", "in = ones(n - 1)")
    assert errors(run := panel.run().wait()) == [("out-of-bounds", 5)]
    assert (geometry(run)[0], run.inputs["in"].tolist()) == ((150, 1), [1] * 299)
    type_in(panel, "arguments", "ones(n - 1)", "ones(")
    assert panel.run().wait() is None
    assert "Check the arguments" in panel._explorer._html


@pytest.mark.slow
def test_a_version_may_add_a_launch_and_an_array():
    panel = wb.panel(SCALE, **scale_call(reference=None), device="cpu")
    type_source(
        panel,
        SCALE.replace("float* out", "float* between").replace("out[", "between[").replace("scale", "first") + SCALE,
    )
    type_in(panel, "arguments", "factor =", "between = empty(n)\nfactor =")
    launch = panel._source.document("launch").original
    type_in(panel, "launch", launch, f"kernel = first\n{launch}\nkernel = scale\nin = between\nfactor = 1\n{launch}")
    assert len(evidence(panel.keep("two").run().wait()).launches) == 2
    assert "✓ Matches original" in panel._explorer._html
    assert wb.compare(SCALE, **scale_call(), device="cpu").runs["two"].ok


def test_an_edit_that_changes_the_results_differs_from_the_original():
    panel = wb.panel(SCALE, **scale_call(reference=None), device="cpu")
    type_in(panel, "kernel", "in[i]", "in[first]")
    panel.run().wait()
    assert "✗ Differs from original" in panel._explorer._html
    type_in(panel, "arguments", "check: original", "check: none")
    assert panel.run().wait().ok


def test_editing_a_define_moves_its_control():
    panel = wb.panel(TILED, **product_call(), device="cpu")
    type_in(panel, "kernel", "TILE 16", "TILE 4")
    assert panel._controls.values()["TILE"] == 4
    assert "product<<<(8, 8), (4, 4)>>>" in html.unescape(panel._about.value)


def test_a_sweep_of_a_panel_has_its_edits_and_sizes():
    panel = with_tiled()
    panel._controls.set({"K": 5, "TILE": 8})
    (row,) = wb.sweep(panel, M=[9], device="cpu").rows
    assert (row["verdict"], row["K"], row["TILE"]) == ("passed", 5, 8)


def test_a_cell_run_again_opens_at_the_version_and_sizes_that_were_left(monkeypatch):
    monkeypatch.setattr(cells.running, "id", "first")
    with_tiled().keep("tiled")._controls.set({"N": 21, "TILE": 32})
    controls = wb.panel(NAIVE, **product_call(16), device="cpu")._controls
    assert (controls.variant.value, controls.values()["N"], controls.values()["TILE"]) == ("tiled", 21, 32)


@pytest.mark.slow
def test_a_cells_name_a_run_and_an_operations_run_each_open_a_panel():
    compile_cell("mine PACK=2", SCALE, names := {})
    call = scale_call(defines=None)
    for panel in (wb.panel(names["mine"], **call, device="cpu"), wb.panel(names["mine"](**call), n=300, device="cpu")):
        panel._controls.set({"n": 77, "PACK": 4})
        assert np.array_equal((run := panel.run().wait()).outputs["out"], 2 * run.inputs["in"])
    panel = wb.panel(wb.run("relu", "packed", n=50, device="cpu"), device="cpu")
    assert (panel._controls.variant.value, panel._controls.values()["n"]) == ("packed", 50)


@pytest.mark.slow
def test_a_launch_of_a_whole_program_opens_a_panel(tmp_path):
    (tmp_path / "main.cu").write_text("""#include <vector>
    #define THREADS 64
    __global__ void square(const float* x, float* y, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = x[i] * x[i];
    }
    int main() {
      int n = 200;
      std::vector<float> threes(n, 3.0f);
      float *x, *y;
      cudaMalloc(&x, 4 * n), cudaMalloc(&y, 4 * n);
      cudaMemcpy(x, threes.data(), 4 * n, cudaMemcpyHostToDevice);
      square<<<(n + THREADS - 1) / THREADS, THREADS>>>(x, y, n);
      cudaFree(x), cudaFree(y);
    }""")
    program = wb.execute(tmp_path / "main.cu", device="cpu")
    shown = ProgramPanel(program)
    shown._open(0)
    shown._explore.click()
    assert shown._inner._controls.values() == wb.panel(program, device="cpu")._controls.values()
    assert shown._inner.run().wait().ok
    run = wb.panel(program.launches[0], n=999, block_size=128, device="cpu").run().wait()
    assert (geometry(run), run.outputs["y"].tolist()) == (((8, 1), (128, 1)), [9] * 999)


@pytest.mark.slow
def test_an_operations_launch_is_edited_in_its_tab():
    panel = wb.panel("linear", "naive", device="cpu", **SMALL)
    type_in(panel, "launch", "block = 256", "block = 32")
    assert geometry(run := panel.run().wait()) == ((4, 1), (32, 1))
    assert "linear<<<4, 32>>>" in html.unescape(panel._source.footer.value)
    assert ("naive, edited" in panel._explorer._html, panel._controls.variant.label) == (True, "naive · draft")
    assert geometry(wb.panel("linear", "naive", device="cpu", **SMALL).run().wait()) == geometry(run)

    line = html.unescape(panel._line.value.partition('<code class="">')[2].partition("</code>")[0])
    panel._source.reset.click()
    assert geometry(panel.run().wait()) == ((1, 1), (256, 1))
    assert geometry(eval(line).wait()) == geometry(run)


@pytest.mark.slow
def test_a_slip_in_one_launch_costs_only_its_variant():
    panel = wb.panel("relu", "scalar", device="cpu", n=64)
    type_in(panel, "launch", "grid =", "gird =")
    panel._controls.variant.value = "packed"
    assert panel.compare().wait().ok
    assert "scalar was not run: cannot be launched. Line" in panel._explorer._html


@pytest.mark.slow
def test_a_header_that_a_header_includes_is_edited_in_its_tab():
    panel = wb.panel("sum", "warp_shuffle", device="cpu", n=300)
    tab, shipped = "common/block_reduce.cuh", (KERNELS / "common" / "block_reduce.cuh").read_text()
    type_in(panel, tab, "__shfl_xor_sync" if "__shfl_xor_sync" in shipped else "__shfl_down_sync", "__shfl_up_sync")
    assert errors(panel.run().wait()) == [("mismatch", None)]
    panel._explorer._choose("diff")
    panel.wait()
    assert "__shfl_up_sync" in panel._explorer._html
    assert (KERNELS / tab).read_text() == shipped
    assert wb.run("sum", "warp_shuffle", n=300, device="cpu").ok
    assert wb.panel("sum", "warp_shuffle", n=300, drafts=False, device="cpu").run().wait().ok


@pytest.mark.slow
def test_a_shape_that_a_wrong_index_suggested_is_named_when_the_reference_fails():
    panel = wb.panel(NAIVE.replace("B[k * N + col]", "B[col * K + k]"), **product_call(16), N=5, device="cpu")
    assert panel.run().wait() is None
    assert "It was given A (16, 16), B (5, 16)" in panel._explorer._html
    type_in(panel, "arguments", "given(N, K)", "given(K, N)")
    assert errors(panel.run().wait()) == [("mismatch", None)]
