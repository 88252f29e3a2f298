"""The data in the pictures that are drawn from a trace."""

import re

import numpy as np
import pytest
from support import line_of, source_of

import workbench as wb
from workbench.analysis.insights import insights
from workbench.analysis.memory_requests import traffic_in
from workbench.course.bugs.gallery import BUGS
from workbench.plots.style import chosen_at


def launch(body, block=32, grid=1, **options):
    opening = "__global__ void k(const float* x, float* y) { int t = threadIdx.x; __shared__ float s[1024];"
    source = f"{opening}\n{body} }}"
    args = [np.ones(4096, "float32"), wb.empty(100)]
    return wb.launch(source, grid=grid, block=block, args=args, **{"device": "cpu"} | options)


def boxes(axes, name):
    (found,) = [each for each in axes.collections if each.get_gid() == name]
    return [path.get_extents() for path in found.get_paths()]


@pytest.mark.parametrize(
    ("index", "headline"),
    [
        ("t", "4 sectors, the fewest possible: 128 of 128 bytes are used"),
        ("t + 1", "5 sectors, where 4 would do: 128 of 160 bytes are used"),
        ("t * 8", "32 sectors, where 4 would do: 128 of 1,024 bytes are used"),
        ("0", "1 sector, the fewest possible: 4 of 32 bytes are used"),
    ],
)
def test_coalescing_draws_the_sectors_that_were_counted(device, index, headline):
    run = launch(f"y[t] = x[{index}];", device=device)
    figure = wb.plots.coalescing(run, buffer="x")
    sectors, used = (boxes(figure.axes[0], name) for name in ("sectors", "used"))
    assert (figure.headline, len(sectors)) == (headline, run.counters.global_load_sectors)
    assert all(sum(each.x0 - 1e-9 <= lane.x0 < lane.x1 <= each.x1 + 1e-9 for each in sectors) == 1 for lane in used)
    assert used[0].width == pytest.approx(sectors[0].width / 8)


def test_coalescing_steps_through_warps_and_iterations():
    run = launch("float sum = 0; for (int i = 0; i < 3; ++i) sum += x[(t < 32 ? t : 2 * t) + i]; y[t] = sum;", block=64)
    counts = [
        wb.plots.coalescing(run, 2, buffer="x", warp=w, iteration=i).headline.split()[0]
        for w, i in ((0, 0), (0, 1), (1, 0))
    ]
    assert counts == ["4", "5", "8"]
    for wrong, message in (
        ({"line": 9}, "line 2 reads x"),
        ({"warp": 2}, "No such warp"),
        ({"iteration": 3}, "from 0 to"),
    ):
        with pytest.raises(ValueError, match=message):
            wb.plots.coalescing(run, **wrong)


def test_a_run_that_was_not_inspected_is_sampled_for_its_pictures(device):
    run = wb.compare("linear", "naive", batch=2, outputs=64, device=device, inspect=False).runs["naive"]
    line = line_of(source_of("naive"), "sum +=")
    assert insights(run)[0].text == (
        f"Line {line} fetches 32 sectors per request where 4 would do: neighbouring threads are 3,140 bytes apart in w."
    )
    assert (run.inspected, run.counters) == ("none", None)


@pytest.mark.parametrize("width", [1, 2, 4])
def test_the_banks_picture_agrees_with_the_counters(width):
    rng, kind = np.random.default_rng(width), f"float{width}"
    source = f"""__global__ void k(const int* at, {kind}* y) {{ __shared__ {kind} s[256];
      for (int i = threadIdx.x; i < 256; i += 32) s[i] = y[i];
      __syncthreads();
      if (at[threadIdx.x] >= 0) y[threadIdx.x] = s[at[threadIdx.x]]; }}"""
    for at in (np.arange(32), np.arange(32) // 2 * 8, *rng.integers(-40, 256, (6, 32))):
        run = wb.launch(source, grid=1, block=32, args=[at.tolist(), np.ones(256 * width, "float32")], device="cpu")
        assert wb.plots.banks(run, 4).headline.startswith(f"{run.counters.shared_load_wavefronts} wavefront")


def test_banks_puts_each_lane_over_its_bank():
    figure = wb.plots.banks(launch("s[2 * t] = t; __syncthreads(); y[t] = s[62 - 2 * t];"), verb="writes")
    assert figure.headline.startswith("2 wavefronts where 1 would do")
    assert {int(each.get_text()): each.get_position() for each in figure.axes[0].texts} == {
        t: (2 * t % 32, t // 16) for t in range(32)
    }


def test_threads_shows_the_idle_and_one_threads_elements():
    run = launch("int i = blockIdx.x * 32 + t; if (i < 40) y[i] = y[i + 50] = x[i];", grid=2)
    figure = wb.plots.threads(run, block=1, thread=3)
    assert figure.headline == "40 of 64 threads write y; 24 sit idle"
    assert (~figure.axes[0].images[0].get_array().mask).sum(axis=1).tolist() == [32, 8]
    assert [16 * (box.y0 + 0.5) + box.x0 + 0.5 for box in boxes(figure.axes[1], "chosen")] == [35, 85]
    figure._repr_png_()
    across, up = figure.transFigure.inverted().transform(figure.axes[1].transData.transform((4, 2)))
    assert chosen_at(figure, across, 1 - up) == {"block": 1, "thread": 4}


def test_a_thread_that_works_on_other_memory_is_not_idle():
    assert (
        wb.plots.threads(launch("s[t] = x[t]; __syncthreads(); if (t == 0) y[0] = s[5];")).headline
        == "1 of 32 threads writes y"
    )


def test_atomics_on_one_word_do_not_share_it():
    run = launch("if (t == 0) s[0] = 0; __syncthreads(); atomicAdd(s, x[t]); __syncthreads(); y[t] = s[0];")
    assert wb.plots.banks(run, verb="updates").headline == "Atomics on one bank take turns: at least 32"


@pytest.mark.parametrize(
    ("name", "pattern"), [("output_never_cleared", "Each is 2 times"), ("dropped_channels", "are zero")]
)
def test_errors_says_what_the_wrong_values_share(name, pattern):
    assert pattern in wb.plots.errors(BUGS[name].run("broken", "cpu")).texts[1].get_text()


@pytest.mark.parametrize("name", wb.plots.__all__)
def test_a_picture_of_something_else_is_a_wrong_call(name):
    with pytest.raises(ValueError, match=r"Run|run|sweep"):
        getattr(wb.plots, name)("linear")


def test_divergence_shows_the_lanes_of_each_branch():
    run = launch("if (t % 4 == 0)\ny[t] = sqrtf(x[t]);\ny[t + 32] = 1;")
    figure = wb.plots.divergence(run)
    active = ~np.ma.getmaskarray(figure.axes[0].images[0].get_array())
    assert {tuple(np.flatnonzero(column)) for column in active.T} == {tuple(range(32)), tuple(range(0, 32, 4))}
    assert (active.shape[1], active.sum()) == (run.counters.warp_instructions, run.counters.thread_instructions)
    assert figure.headline.endswith("line 3 idles most")


def test_bounds_marks_the_threads_past_the_end(device):
    figure = wb.plots.bounds(launch("y[t] = 1;", block=103, device=device))
    inside, outside = figure.axes[0].lines[:2]
    assert figure.headline == "3 threads of block 0 write past the end of y"
    assert (len(inside.get_xdata()), outside.get_xydata().tolist()) == (100, [[100, 100], [101, 101], [102, 102]])


def test_a_race_lies_between_its_barriers(device):
    body = (
        "s[t] = t; __syncthreads();\n__syncthreads();\ns[t] = x[t];\ny[t] = s[63 - t];\n__syncthreads(); y[t] += s[t];"
    )
    figure = wb.plots.race(launch(body, block=64, device=device))
    assert figure.headline == "Two warps race for shared s[63]"
    assert {each.get_text() for each in figure.axes[0].texts} >= {
        "barrier, line 3",
        "thread 63 writes, line 4",
        "thread 0 reads, line 5",
        "barrier, line 6",
    }


def test_a_race_between_blocks_has_a_row_for_each():
    figure = wb.plots.race(launch("if (t == 0) y[0] = blockIdx.x;", grid=2))
    assert [each.get_text() for each in figure.axes[0].get_yticklabels()] == ["block 0, warp 0", "block 1, warp 0"]


def test_alignment_of_a_sound_run_and_of_shared_memory():
    sound = wb.plots.alignment(wb.run("linear", "packed", inputs=20, outputs=9, device="cpu"))
    assert sound.headline == "These accesses to w all start on 16-byte boundaries"
    tile = wb.plots.alignment(BUGS["float4_into_padded_tile"].run("broken", "cpu"))
    assert "33 × 4 = 132 bytes = 16 × 8 + 4" in tile.texts[1].get_text()


@pytest.mark.parametrize(
    ("name", "variant", "tab"),
    [
        ("transpose", "naive", "coalescing"),
        ("transpose", "shared_tile", "banks"),
        ("sum", "divergent_tree", "divergence"),
        ("sum", "atomic", "coalescing"),
        ("histogram", "naive", "coalescing"),
        ("transpose", "padded_tile", "threads"),
    ],
)
def test_the_first_sentence_names_each_rungs_weakness(name, variant, tab):
    run = wb.run(name, variant, device="cpu")
    found = insights(run)
    assert (found[0].tab, len(found) <= 3) == (tab, True)
    assert getattr(wb.plots, tab)(run, **found[0].view).headline


def test_totals_by_place_add_up_to_the_counters():
    run = wb.run("matmul", "shared_tiles", m=40, n=33, k=50, device="cpu")
    total = sum(each.launch.totals[each.site][1] for each in traffic_in(run, "global"))
    assert total == run.counters.global_load_sectors + run.counters.global_store_sectors


def verdicts(figure):
    return [each.get_text() for each in figure.axes[0].texts if each.get_text() != "reported"]


def test_a_strip_is_called_aligned_only_if_all_its_accesses_are():
    mixed = launch("float2 v = *(const float2*)(x + 7 * t); y[t] = v.x + v.y;")
    assert set(verdicts(wb.plots.alignment(mixed))) == {"✗ 1 of 2 off"}
    short_rows = wb.run("linear", "packed", batch=2, inputs=3, outputs=4, device="cpu")
    assert verdicts(wb.plots.alignment(short_rows)) == ["✓ aligned", *(f"✗ {n} bytes off" for n in (12, 8, 4))]


@pytest.mark.parametrize(("index", "rows_are_blamed"), [("threadIdx.x", False), ("13 * threadIdx.x + 4", True)])
def test_ragged_rows_are_blamed_only_where_padding_would_help(index, rows_are_blamed):
    source = f"__global__ void k(const float* x, float4* y) {{ y[threadIdx.x] = *(const float4*)(x + {index}); }}"
    run = wb.launch(source, grid=1, block=4, args=[np.ones((5, 13), "float32"), wb.empty(16)], device="cpu")
    assert ("pad the rows" in run.findings[0].message) == rows_are_blamed
    assert ("rows of x" in wb.plots.alignment(run).headline) == rows_are_blamed


def test_a_cut_trace_says_nothing_false_of_the_whole_run():
    loop = "\n#pragma unroll 1\nfor (int j = 0; j < {}; ++j) {{ {} __threadfence(); }}"
    late = launch(loop.format(96, "if (j == t) y[j] = 1;"), block=100)
    assert wb.plots.threads(late).headline == "96 of 100 threads write y; 4 sit idle"
    assert "writes y in later rounds" in wb.plots.threads(late, thread=90).texts[1].get_text()

    lonely = launch(loop.format(400, "") + " if (t == 0)" + loop.format(2000, "y[0] = j;"))
    assert re.match(r"In the first \d+ instructions, all 32 lanes", wb.plots.divergence(lonely).headline)

    scattering = launch("float sum = 0;" + loop.format(200, "sum += x[t * (j < 100 ? 1 : 32)];") + " y[t] = sum;")
    assert insights(scattering)[0].text == "Line 4 fetches 18 sectors per request where 4 would do, on average."


def test_each_blocks_name_lies_on_its_own_elements():
    figure = wb.plots.threads(wb.run("conv2d", "im2col", device="cpu"))
    labels = figure.axes[1].texts
    assert len(labels) >= 3
    figure.draw_without_rendering()
    for label in labels:
        across, up = figure.transFigure.inverted().transform(figure.axes[1].transData.transform(label.get_position()))
        assert label.get_text() == f"block {chosen_at(figure, across, 1 - up)['block']}"


def test_a_picture_says_that_it_shows_one_launch_of_several():
    run = wb.run("conv2d", "atomics", batch=2, channels=3, filters=2, height=7, width=5, device="cpu")
    assert "first of 2 launches" in " ".join(wb.plots.threads(run).texts[1].get_text().split())


def test_a_barrier_that_a_whole_warp_skips_shows_that_warp():
    source = """__global__ void k(float* y) {
      __shared__ float half[32];
      if (threadIdx.x < 32) {
        half[threadIdx.x] = 1;
        __syncthreads();
      }
      y[threadIdx.x] = half[threadIdx.x % 32];
    }"""
    run = wb.launch(source, grid=1, block=64, args=[wb.empty(64)], device="cpu")
    assert wb.plots.divergence(run).headline == "This warp never comes to the barrier on line 5"
