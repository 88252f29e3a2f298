import html
import re
import threading

import pytest
from support import edited, sampled, type_source

import workbench as wb
from workbench.course.bugs.gallery import BUGS
from workbench.system.folders import data_folder
from workbench.system.progress import Stopped
from workbench.ui.pages.still import text_of
from workbench.ui.pages.tabs import tabs_for

SQUARE = {"rows": 64, "cols": 64}


def opened(explorer, tab, view=None):
    explorer._choose(tab, view)
    explorer.wait()
    return explorer._canvas.value


def click(panel, x, y):
    picture = panel._explorer._picture
    across, up = picture.transFigure.inverted().transform(picture.axes[0].transData.transform((x, y)))
    panel._explorer._pick({"across": across, "down": 1 - up})


def python_line(panel):
    return html.unescape(re.search('<code class="">(.*)</code>', panel._line.value)[1])


@pytest.mark.parametrize("name", sampled(BUGS, lambda name: BUGS[name].kind))
def test_an_exhibit_opens_on_its_explanation_and_every_tab_draws(name):
    gallery = wb.bugs(name, device="cpu")
    run, explorer = gallery.wait(), gallery._panel._explorer
    expected = {
        "misaligned": "alignment",
        "out-of-bounds": "bounds",
        "race": "race",
        "mismatch": "errors",
        "timeout": "divergence",
        "launch": "occupancy",
        "uninitialized": "errors",
    }
    is_told_in_words = name == "stage_reused_early"  # a race with the tensor cores has no two threads to draw
    assert explorer._tab == (None if is_told_in_words else expected[BUGS[name].kind])
    assert BUGS[name].kind != "timeout" or "origin" not in tabs_for(run)
    for tab in set(tabs_for(run)) - {"crash map"}:
        assert re.search('<img|class="kw-page( kw-origin)?"|class="kw-debugger"', opened(explorer, tab)), tab


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "variant", "sizes"),
    [
        ("linear", "realigned", {"batch": 9, "inputs": 71, "outputs": 40, "dtype": "bfloat16"}),
        ("matmul", "clusters", {"m": 40, "n": 72, "k": 67, "dtype": "bfloat16"}),
        ("attention", "overlapped", {"heads": 1, "length": 130, "depth": 16, "dtype": "float16"}),
        ("attention", "warpgroups", {"heads": 1, "length": 40, "depth": 16}),
        ("linear", "specialised", {"batch": 9, "inputs": 37, "outputs": 20}),
        ("conv2d", "warpgroups", {}),
    ],
)
def test_hoppers_top_rungs_have_their_pictures_and_origins(name, variant, sizes):
    panel = wb.panel(name, variant, device="cpu", drafts=False, **sizes)
    run = panel.run().wait()
    assert (run.ok, run.findings) == (True, [])
    assert {"occupancy", "source", "steps"} <= set(tabs_for(run))
    for tab in set(tabs_for(run)) - {"crash map", "ladder", "where the time goes"}:
        assert re.search('<img|class="kw-page( kw-origin)?"|class="kw-debugger"', opened(panel._explorer, tab)), tab
    ((output, array),) = run.outputs.items()
    origin = run.explain(output, [each // 2 for each in array.shape])
    assert {each.buffer for each in origin.reads} == set(run.inputs)
    assert origin.missed in ([], None)


def test_only_the_open_tab_is_drawn_and_a_chosen_one_outlasts_an_edit(device):
    panel = wb.panel("transpose", "shared_tile", device=device, **SQUARE)
    panel.run().wait()
    assert panel._explorer._html.count("<img") == 1
    assert 'alt="32 wavefronts' in opened(panel._explorer, "banks")
    type_source(panel, edited("shared_tile", "tile[TILE][TILE]", "tile[TILE][TILE + 1]", "transpose"))
    panel.run().wait()
    assert 'alt="1 wavefront, with no conflict' in panel._explorer._html
    assert ("in counts: shared wavefronts 4,224 → 256 (-94%)" in panel._explorer._html) == (device == "cpu")
    assert 'alt="The latest edit' in opened(panel._explorer, "history")

    type_source(panel, edited("shared_tile", "__syncthreads();", "", "transpose"))
    panel.run().wait()
    assert panel._explorer._tab == "race"


def test_the_shown_line_reproduces_the_panel():
    panel = wb.panel("transpose", "naive", device="cpu", **SQUARE)
    panel.run().wait()
    panel._pin.value = panel._large.value = True
    panel._controls.variant.value = "shared_tile"
    type_source(panel, edited("shared_tile", "tile[TILE][TILE]", "tile[TILE][TILE + 2] /* '\"<b> */", "transpose"))
    panel.run().wait()
    shown = opened(panel._explorer, "coalescing", {"buffer": "y", "warp": 3})
    assert shown.count("<img") == 2
    line = python_line(panel)
    panel._source.reset.click()

    again = eval(line)
    again.wait()
    assert (again._explorer._canvas.value, python_line(again)) == (shown, line)


def test_the_line_of_an_unedited_panel_passes_over_the_readers_draft_and_keeps_it():
    line = python_line(wb.panel("transpose", "naive", device="cpu", **SQUARE))
    type_source(wb.panel("transpose", "naive", device="cpu"), "// mine")

    again = eval(line)
    assert (again.wait().ok, python_line(again).count("source=")) == (True, 0)
    assert "You have a draft of transpose/naive.cu" in again._source.problem.value
    assert wb.panel("transpose", "naive", device="cpu")._source.editor.text == "// mine"

    type_source(again, "// newer")
    again._controls.variant.value = "shared_tile"
    again._controls.variant.value = "naive"
    assert again._source.editor.text == "// newer"
    assert ["// mine" in each.read_text() for each in data_folder().glob("drafts/transpose/*.kept")] == [True]


def test_an_operation_with_one_size_has_a_map_of_one_row_that_finds_races_and_refusals():
    def launch(n):
        if n == 3:
            raise ValueError("no launch for 3")
        return wb.Launch(grid=1, block=n)

    source = "__global__ void k(const float* x, float* y, int n) { y[threadIdx.x % 8] = x[threadIdx.x]; }"
    copy = wb.Operation(
        "copy",
        sizes={"n": 5},
        inputs={"x": "n"},
        outputs={"y": "n"},
        reference=lambda x: x,
        variants=[wb.Variant("wraps", source, launch)],
    )
    panel = wb.panel(copy, tab="crash map", device="cpu")
    assert panel.run().wait().ok
    picture = panel._explorer._picture
    cells = sorted((each.get_position(), each.get_text()) for each in picture.axes[0].texts)
    assert "".join(symbol for _, symbol in cells) == "✓✓−✓✓✓✓✓RRRRRRRR"
    click(panel, 15, 0)
    assert (panel.wait().findings[0].kind, panel._controls.values()) == ("race", {"n": 16})


@pytest.mark.slow
def test_a_cell_of_the_crash_map_loads_into_the_panel():
    panel = wb.panel("linear", "packed", batch=1, inputs=5, outputs=3, tab="crash map", device="cpu")
    assert not panel.run().wait().ok
    picture = panel._explorer._picture
    assert picture.headline == "34 of 64 runs fail: those where pack_size does not divide inputs"
    click(panel, 9, 1)
    assert panel.wait().ok
    assert panel._controls.values() == {"batch": 1, "inputs": 10, "outputs": 3, "pack_size": 2}


def test_saving_never_overwrites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    explorer = wb.explore(wb.run("transpose", "naive", device="cpu", **SQUARE), tab="source")
    explorer.wait()
    for form in ("PNG", "PNG", "SVG"):
        explorer._save(form)
    assert sorted(each.name for each in tmp_path.glob("source*")) == ["source-1.png", "source-1.svg", "source-2.png"]


def test_saving_two_runs_writes_both(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    padded, plain = (wb.run("transpose", each, device="cpu", **SQUARE) for each in ("padded_tile", "shared_tile"))
    explorer = wb.explore(padded, plain, tab="banks")
    explorer.wait()
    explorer._save("SVG")
    assert "32 wavefronts" in (tmp_path / "banks-1.svg").read_text()
    assert "1 wavefront, with no conflict" in (tmp_path / "banks-2.svg").read_text()


def test_a_wrong_tab_or_view_names_the_choices():
    run = wb.run("relu", n=5, device="cpu")
    with pytest.raises(ValueError, match="choices are: errors"):
        wb.explore(run, tab="sectors")
    assert "The choices are: line" in opened(wb.explore(run), "coalescing", {"line": 99})
    assert "Check the view" in opened(wb.explore(run), "coalescing", {"lane": 1})


def test_two_runs_pictures_each_say_whose_they_are():
    padded, plain = (wb.run("transpose", each, device="cpu", **SQUARE) for each in ("padded_tile", "shared_tile"))
    shown = opened(wb.explore(padded, plain), "banks")
    pairs = re.findall(r'class="kw-whose">(\w+).*?alt="(\d+) wavefront', shown)
    assert pairs == [("shared_tile", "32"), ("padded_tile", "1")]


def test_a_still_copy_says_whose_stacked_pictures_are():
    runs = [wb.launch("__global__ void k() {}", grid=1, block=each, args=[], device="cpu") for each in (64, 512)]
    explorer = wb.explore(*runs, tab="occupancy")
    explorer.wait()
    labels = re.findall(r"(\w+) picture: k · grid 1, block (\d+)", text_of(explorer._page(), "")["text/html"])
    assert labels == [("Upper", "512"), ("Lower", "64")]


def test_the_costs_of_the_lines_add_up_to_the_total():
    shown = opened(wb.explore(wb.run("sum", "warp_shuffle", n=997, device="cpu")), "source")
    *lines, total = (
        int(each.replace(",", "") or 0) for each in re.findall(r">([\d,]*)</td><td[^>]*>\d*</td></tr>", shown)
    )
    assert sum(lines) == total > 0


def test_an_unwritten_read_opens_on_who_reads_that_buffer():
    source = "__global__ void k(float* x, float* y) { y[threadIdx.x] = x[threadIdx.x] + 1; }"
    explorer = wb.explore(wb.launch(source, grid=1, block=8, args=[wb.empty(8), wb.empty(8)], device="cpu"))
    explorer.wait()
    assert explorer._picture.headline == "8 of 8 threads read x"


def test_stop_ends_the_worker_that_a_tab_started(monkeypatch):
    began, calls = threading.Event(), []

    def emulate_for_ever(run):
        began.set()
        with pytest.raises(Stopped) as stopped:
            wb.launch("__global__ void k() { while (clock() | 1) __nanosleep(1); }", **endless)
        calls.append(stopped)
        raise Stopped

    endless = {"grid": 1, "block": 1, "args": [], "device": "cpu", "timeout": 3600}
    run = wb.run("linear", "naive", batch=1, inputs=5, outputs=3, device="cpu")
    monkeypatch.setattr("workbench.plots.warps.divergence.inspection_of", emulate_for_ever)
    explorer = wb.explore(run, tab="divergence")
    began.wait()
    explorer._stop()
    explorer.wait()
    assert calls
