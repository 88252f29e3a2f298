import sys
from dataclasses import replace

import numpy as np
import pytest
from support import SMALL, edited

import workbench as wb
from workbench.core.timing import Timing


def texts(figure):
    return [text.get_text() for text in (*figure.texts, *figure.axes[0].texts)]


@pytest.mark.parametrize(
    ("inputs", "pack_size", "offsets"), [(785, 4, [0, 4, 8, 12]), (786, 4, [0, 8, 0, 8]), (13, 2, [0, 4, 0, 4])]
)
def test_alignment_draws_each_row_where_its_accesses_were(inputs, pack_size, offsets):
    figure = wb.plots.alignment(wb.run("linear", "packed", inputs=inputs, outputs=9, pack_size=pack_size, device="cpu"))
    axes = figure.axes[0]
    assert axes.get_yticklabels()[1].get_text() == f"row 1: byte {4 * inputs:,}"
    accesses = [patch for patch in axes.patches if patch.get_zorder() == 2]
    for row, offset in enumerate(offsets):
        first = next(patch for patch in accesses if round(patch.get_y()) == row)
        assert round(first.get_x()) == offset
        assert bool(first.get_hatch()) == bool(offset)
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert "matplotlib.pyplot" not in sys.modules


def test_alignment_works_without_rows():
    source = "__global__ void k(float* y, int n) { ((float2*)(y + n))[threadIdx.x] = {1.f * n, 2.f * n}; }"
    run = wb.launch(source, grid=1, block=8, args=[wb.empty(64), 1], device="cpu")
    assert texts(wb.plots.alignment(run))[0] == "An access to y starts 4 bytes past a multiple of 8"


def test_errors_keeps_one_wrong_element_among_many_visible():
    source = edited("naive", "sum + float(b[output])", "sum + float(b[output]) + (sample == 2 && output == 5999)")
    figure = wb.plots.errors(wb.run("linear", "naive", source=source, batch=3, inputs=4, outputs=6000, device="cpu"))
    assert texts(figure)[0] == "1 of 18,000 elements of y is wrong"
    marked = ~np.ma.getmaskarray(figure.axes[0].images[1].get_array())
    assert np.argwhere(marked).tolist() == [[2, marked.shape[1] - 1]]


def test_timings_places_measured_runs_and_marks_the_emulators_as_estimates():
    runs = {
        "slow $": wb.Run("gpu", timing=Timing(2000.0, 40.0, (), "a card")),
        "fast": wb.Run("gpu", timing=Timing(10.0, 1.0, (), "a card")),
        "emulated": wb.run("linear", device="cpu", **SMALL),
        "wrong": wb.run("linear", "packed", device="cpu", **SMALL | {"inputs": 13}),
    }
    figure, about = wb.plots.timings(runs), f"about {wb.estimate(runs['emulated']).us:.1f} µs"
    assert texts(figure)[0] == f"emulated is fastest, at {about} (estimated)"
    assert texts(figure)[2:] == [
        "2.00 ms ± 1.0%, off the scale →",
        "10.0 µs ± 5.0%",
        about,
        "✗ misaligned: not timed",
    ]


@pytest.mark.parametrize("plot", ["alignment", "errors"])
def test_a_run_with_nothing_to_draw_says_so(plot):
    with pytest.raises(ValueError, match="This run has no"):
        getattr(wb.plots, plot)(wb.Run("cpu"))


def test_a_comparison_draws_no_bar_for_a_rung_that_it_did_not_run_and_says_if_the_library_is_faster():
    linear = wb.operations["linear"]
    linear = linear.with_variants(replace(linear.variants[0], name="picky", refuse=lambda: "needs other sizes"))
    sizes = {"batch": 16, "inputs": 13, "outputs": 50}
    figure = wb.plots.results(wb.compare(linear, ["naive", "picky"], device="cpu", **sizes), "time")
    assert any(each.get_text().startswith("refused: ") for each in figure.axes[0].texts)
    naive, library = (bar.get_width() for bar in figure.axes[0].patches[:2])
    assert ("library is faster" in figure.headline) == (library < naive)
