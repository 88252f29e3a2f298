"""The data in the pictures of code, resources, times and histories."""

import json
import pickle
import subprocess
import sys

import pytest
from support import edited, line_of, source_of

import workbench as wb
from workbench.analysis import history
from workbench.analysis.code import assembly_of
from workbench.analysis.peers import ceilings, measure_library
from workbench.compiler.kernel import compile_kernel
from workbench.compiler.resources import resources_of, target_for
from workbench.core.card import H100
from workbench.core.result import evidence
from workbench.ops.catalogue import operations
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values
from workbench.runner.workspace import Workspace
from workbench.system.folders import data_folder

SQUARE = {"rows": 64, "cols": 64, "device": "cpu"}
DRIVERS_OCCUPANCY = """
import pickle, sys
from cuda.bindings import driver
driver.cuInit(0)
driver.cuCtxSetCurrent(driver.cuDevicePrimaryCtxRetain(0)[1])
for cubin, entry, threads, shared in pickle.load(sys.stdin.buffer):
    function = driver.cuModuleGetFunction(driver.cuModuleLoadData(cubin)[1], entry.encode())[1]
    opt_in = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
    driver.cuFuncSetAttribute(function, opt_in, shared)
    print(driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(function, threads, shared)[1])
"""


def texts(axes):
    return [each.get_text() for each in axes.texts]


def test_source_blames_the_line_with_the_conflict():
    figure = wb.plots.source(wb.run("transpose", "shared_tile", **SQUARE))
    assert (
        figure.headline
        == f"Line {line_of(source_of('shared_tile', 'transpose'), 'tile[t][i]')} has 97% of the shared wavefronts"
    )
    assert sorted(each.get_width() for each in figure.axes[2].patches) == [128, 128, 128, 4096]


def test_assembly_links_wide_loads_to_their_line():
    run = wb.run("linear", "packed", inputs=16, outputs=8, device="cpu")
    line, built = line_of(source_of("packed"), "reinterpret_cast"), assembly_of(run, None)
    assert {each for each, text in built.ptx if "ld.global.v4" in text} == {line}
    assert {each for each, text in built.sass if "LDG.E.128" in text} == {line}
    assert any("ld.global.v4" in each for each in texts(wb.plots.assembly(run, line).axes[0]))


def test_diff_is_from_the_rung_before_or_from_the_original():
    assert "+  __shared__ float tile[TILE][TILE + 1];" in texts(
        wb.plots.diff(wb.run("transpose", "padded_tile", **SQUARE)).axes[0]
    )
    mine = wb.run(
        "transpose", "padded_tile", source=edited("padded_tile", "TILE + 1", "TILE + 2", "transpose"), **SQUARE
    )
    assert wb.plots.diff(mine).headline == "From padded_tile to your edit: 1 line added, 1 removed"


@pytest.mark.parametrize(
    ("block", "shared", "headline"),
    [
        (256, 0, "Occupancy can reach 100%: no resource holds it back"),
        (32, 0, "Occupancy can reach 50%, limited by blocks"),
        (256, 100_000, "Occupancy can reach 25%, limited by shared memory"),
        (768, 0, "Occupancy can reach 75%, limited by threads"),
    ],
)
def test_occupancy_names_the_limit(block, shared, headline):
    run = wb.launch("__global__ void k() {}", grid=1, block=block, shared=shared, device="cpu")
    assert wb.plots.occupancy(run).headline == headline


def test_spills_are_reported():
    run = wb.run("matmul", "double_buffered", m=1, n=1, k=1, depth=16, device="cpu")
    assert resources_of(evidence(run).launches[0], H100).spilled_bytes > 0
    assert "It spills" in wb.plots.occupancy(run).texts[1].get_text()


def test_occupancy_agrees_with_the_driver(gpu):
    runs = [wb.run("matmul", each.name, m=1, n=1, k=1, device="cpu") for each in operations["matmul"].variants[:-1]]
    runs += [
        wb.run("histogram", "privatised", n=1, bins=bins, block_size=64, device="cpu") for bins in (1, 1700, 2001, 9000)
    ]
    launches = [evidence(run).launches[-1] for run in runs]
    kernels = [compile_kernel(each.program, each.kernel, target_for(gpu)) for each in launches]
    asked = [(k.cubin, k.entry, each.threads_per_block, each.shared) for each, k in zip(launches, kernels, strict=True)]
    said = subprocess.check_output([sys.executable, "-c", DRIVERS_OCCUPANCY], input=pickle.dumps(asked))
    assert [min(resources_of(each, gpu).blocks_allowed.values()) for each in launches] == list(map(int, said.split()))


@pytest.fixture(scope="module")
def results():
    variants = ["thread_per_element", "coalesced", "shared_tiles", "warpgroups"]
    return wb.compare("matmul", variants, m=4096, n=4096, k=4096, device="cpu")


def test_the_roofline_places_each_variant_and_the_library_under_its_roof(results):
    figure, peak = wb.plots.roofline(results), ceilings("cpu", measure=False).gflop_per_s
    points = {each.get_gid(): each.get_xydata()[0] for each in figure.axes[0].lines if each.get_gid()}
    assert points.keys() == {*results.runs, "library"}
    for row in results.rows:
        assert points[row["variant"]] == pytest.approx((2 * 4096**3 / (12 * 4096**2), row["gflop_per_s"]))
    assert max(rate for name, (_, rate) in points.items() if name != "warpgroups") < peak
    assert "recorded" in figure.texts[1].get_text()
    assert "PyTorch's library (recorded)" in [
        each.get_text() for each in wb.plots.ladder(results).axes[0].get_yticklabels()
    ]


def test_no_point_or_line_to_a_name_crosses_the_roofs_labels(results):
    figure = wb.plots.roofline(results)
    figure.draw_without_rendering()
    axes = figure.axes[0]
    points_start = min(each.get_window_extent().x0 for each in axes.lines if each.get_gid())
    labels = [each for each in axes.texts if each.get_text().startswith(("arithmetic:", "memory:"))]
    assert [each.get_window_extent().x1 < points_start for each in labels] == [True, True]


def test_an_edited_kernel_gets_no_recorded_time_on_the_ladder():
    run = wb.run("transpose", "naive", source=edited("naive", "i < TILE", "TILE > i", "transpose"), device="cpu")
    assert wb.plots.ladder(run).headline == f"naive takes about {wb.estimate(run).us:.1f} µs (estimated)"


@pytest.mark.usefixtures("gpu")
def test_the_ceilings_and_the_library_are_measured_on_a_gpu():
    measured = ceilings("gpu", measure=True)
    assert measured.origin.startswith("measured")
    assert min(measured.gb_per_s, measured.gflop_per_s) > 0
    pytest.importorskip("torch")
    with Workspace("gpu") as workspace:
        assert measure_library(Problem(operations["conv2d"], checked_values(operations["conv2d"], {})), workspace)


def test_the_crash_map_has_each_verdict_in_its_cell(device):
    results = wb.sweep(
        "linear", "buffer_rounded", batch=3, outputs=5, inputs=[16, 17, 20], pack_size=[1, 8], device=device
    )
    cells = {each.get_position(): each.get_text() for each in wb.plots.crash_map(results).axes[0].texts}
    assert cells == {(0, 0): "✓", (1, 0): "✓", (2, 0): "✓", (0, 1): "✓", (1, 1): "✗", (2, 1): "≠"}


def test_history_says_what_the_last_edit_did():
    runs = [wb.run("transpose", each, **SQUARE) for each in ("shared_tile", "padded_tile")]
    figure = wb.plots.history(runs)
    assert figure.headline == "The latest edit cuts the shared wavefronts by 94%"
    assert [each.get_width() for each in figure.axes[2].patches] == [4224, 256]


@pytest.mark.parametrize(("version", "kept"), [(1, 0), (2, 1)])
def test_a_version_1_history_opens_and_a_newer_one_is_kept_aside(version, kept):
    entry = {
        "source": "old",
        "setting": "s",
        "verdict": "passed",
        "time_us": 5.0,
        "card": "a card",
        "costs": {},
        "blocks_counted": 0,
        "blocks_launched": 0,
    }
    (folder := data_folder() / "history").mkdir(parents=True)
    (folder / "mine.json").write_text(json.dumps({"version": version, "entries": [entry]}))
    history.note(run := wb.run("relu", n=1, device="cpu"), "mine", "s")
    assert (len(history.entries_with(run)), len(list(folder.glob("*.kept")))) == (2 - kept, kept)


def test_a_picture_saves_as_svg(tmp_path):
    wb.plots.banks(wb.run("transpose", "shared_tile", **SQUARE)).savefig(tmp_path / "banks.svg")
    assert "32 wavefronts" in (tmp_path / "banks.svg").read_text(encoding="utf-8")
