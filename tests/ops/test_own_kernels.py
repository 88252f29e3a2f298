"""What is inferred from a kernel and one call of it."""

import math

import numpy as np
import pytest
from agreement.cases import faults, results
from own_kernels import BLOCK_SUMS, NAIVE, SCALE, TILED, block_sums_call, floats, product_call, scale_call
from support import ROOT

import workbench as wb
from workbench.core.job import Pointer
from workbench.core.request import RunRequest
from workbench.ops.choosing import kernels_of
from workbench.ops.editing.formulas import value_of
from workbench.ops.jobs import build_job
from workbench.ops.launching import bare_request
from workbench.ops.own.ladder import ladder_of
from workbench.ops.problem import Problem
from workbench.ops.sizes import checked_values
from workbench.system.folders import EXERCISES
from workbench.ui.panels.exercise import find_assignment


def job_at(what, call, **values):
    operation = ladder_of(what, call | values).operation()
    values = checked_values(operation, values)
    return build_job(RunRequest(operation, operation.variants[0], values), Problem(operation, values).contents)


def outline(job):
    (launch,) = job.launches
    shapes = [job.buffer(each.buffer).shape for each in launch.args if isinstance(each, Pointer)]
    return shapes, launch.grid, launch.block, launch.shared


@pytest.mark.parametrize("source", [NAIVE, TILED], ids=["naive", "tiled"])
def test_a_square_call_still_tells_the_three_sizes_apart(source):
    found = outline(job_at(source, product_call(), M=50, N=20, K=7))
    assert found == ([(50, 7), (7, 20), (50, 20)], (2, 4, 1), (16, 16, 1), 0)


def test_a_macro_in_the_source_moves_the_block_and_the_grid_and_no_line():
    (launch,) = job_at(TILED, product_call(), TILE=8).launches
    assert (launch.grid, launch.block) == ((4, 4, 1), (8, 8, 1))
    assert launch.program.text == TILED.replace("TILE 16", "TILE 8")


def test_one_result_per_block_and_shared_memory_follow_the_block():
    found = outline(job_at(BLOCK_SUMS, block_sums_call(), n=1000, block_size=128))
    assert found == ([(1000,), (8,)], (8, 1, 1), (128, 1, 1), 512)


def test_a_grid_that_rounds_down_keeps_its_fault():
    assert job_at(SCALE, scale_call(300, grid=2), n=700).launches[0].grid == (5, 1, 1)


def test_a_kernel_that_is_told_no_size_gets_one():
    source = "__global__ void twice(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }"
    found = outline(job_at(source, {"grid": 4, "block": 64, "args": [floats(256)]}, n=1000))
    assert found[:2] == ([(1000,)], (16, 1, 1))


def test_a_macro_that_is_a_length_is_a_size():
    source = """#define N 100
    __global__ void add(int* a, int* c) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < N) c[i] = a[i]; }"""
    job = job_at(source, {"grid": 4, "block": 32, "args": [list(range(100)), wb.empty(100, "int32")]}, N=70)
    assert (job.buffer("a").contents.tolist(), job.launches[0].grid) == (list(range(70)), (3, 1, 1))
    assert "#define N 70" in job.launches[0].program.text


def test_a_number_of_a_template_is_a_control():
    source = "template <typename T, int BLOCK> __global__ void fill(T* x, int n) { int i = blockIdx.x * BLOCK + threadIdx.x; if (i < n) x[i] = 1; }"  # noqa: E501
    call = {"kernel": "fill<float, 64>", "grid": 2, "block": 64, "args": [wb.empty(100), 100]}
    (launch,) = job_at(source, call, BLOCK=32).launches
    assert (launch.kernel, launch.grid, launch.block) == ("fill<float, 32>", (4, 1, 1), (32, 1, 1))


def test_arrays_are_the_callers_own_and_at_other_sizes_like_them():
    source = """__global__ void gather(const float* x, const int* at, float* y, int n, int m) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = x[at[i]]; }"""
    x, at = 100 + floats(90), np.random.default_rng(0).integers(0, 90, 200, np.int32)
    call = {"grid": 7, "block": 32, "args": [x, at, wb.empty(200), 200, 90]}
    assert np.array_equal(job_at(source, call).buffer("at").contents, at)
    job = job_at(source, call, n=500, m=10)
    assert set(job.buffer("at").contents.tolist()) == set(range(10))
    assert x.min() <= job.buffer("x").contents.min() < job.buffer("x").contents.max() <= x.max()


def test_with_no_call_at_all_the_text_gives_one():
    shapes, grid, block, _ = outline(job_at(TILED, {}, M=40, N=20, K=7))
    assert (shapes, grid, block) == ([(40, 7), (7, 20), (40, 20)], (2, 3, 1), (16, 16, 1))


def test_a_guess_is_called_one_and_can_be_corrected():
    source = '__global__ void opaque(float* x, int rows, int cols) { asm volatile("" :: "l"(x)); }'
    call = {"grid": 1, "block": 1, "args": [floats(8, 8), 8, 8]}
    assert "a guess" in ladder_of(source, call).arguments
    assert outline(job_at(source, call | {"shapes": {"x": "cols, rows"}}, rows=3))[0] == [(8, 3)]


# One has several launches. In the others, data or a rule of the host sets a length, or wmma hides the indices.
NOT_TO_BE_INFERRED = {"chunk_bounds", "pad_rows", "pitched_rows", "sparse_rows", "tensor_tiles"}
NOT_TO_BE_INFERRED |= {"fastest_matmul"}  # its solution asks for another launch than the description has


@pytest.mark.parametrize("name", sorted({each.name for each in EXERCISES.iterdir()} - NOT_TO_BE_INFERRED))
def test_an_exercises_launch_is_found_from_one_call_with_equal_sizes(name):
    """The exercise's own description is the truth, and inference never sees it."""
    operation = find_assignment(name, None).operation
    large = [each for each, usual in operation.sizes.items() if usual > 9]
    called, other = (
        checked_values(operation, dict(zip(large, sizes, strict=False))) for sizes in ([64] * 3, [300, 204, 132])
    )
    job, truth = (
        build_job(RunRequest(operation, kernels_of(operation)[0], each), Problem(operation, each).contents)
        for each in (called, other)
    )
    launch = job.launches[0]
    args = [job.buffer(each.buffer).initial_array() if isinstance(each, Pointer) else each for each in launch.args]
    call = {"grid": launch.grid, "block": launch.block, "shared": launch.shared, "args": args}
    sizes = ladder_of(launch.program.text, call).operation().sizes
    found = job_at(launch.program.text, call, **{each: other[each] for each in sizes if each in other})
    (shapes, *geometry), (wanted, *true) = outline(found), outline(truth)
    assert list(map(math.prod, shapes)) == list(map(math.prod, wanted))
    strides = "gridDim" in launch.program.text
    assert geometry[strides:] == true[strides:]


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("(n + 255) / 256", 4),
        ("ceil(n / 256)", 4),
        ("n / 256", 3),
        ("n / 4 * 4", 996),
        ("dim3(2, N);", (2, 999)),
        ("2 ^ 3 * sizeof(float)", 32),
        ("n > 5 && n < 6", False),
    ],
)
def test_formulas_read_as_in_c(formula, value):
    assert value_of(formula, {"n": 999}) == value


@pytest.mark.parametrize("formula", ["__import__('os')", "n.real", "9 ^ 9 ^ 9", "n / 0", "m", "(" * 500, "'a' * n"])
def test_a_formula_is_arithmetic_or_an_error(formula):
    with pytest.raises(ValueError, match=r"formula|zero|no m here"):
        value_of(formula, {"n": 999})


@pytest.mark.parametrize(
    ("source", "changes", "said"),
    [
        (SCALE + NAIVE, {}, "several kernels. Say which with kernel=. Its kernels are: scale, product"),
        (SCALE, {"kernel": "scael"}, "no kernel scael"),
        (SCALE, {"args": [1]}, r"scale\(in, out, factor, n\) takes 4 arguments, not 1"),
        (SCALE, {"m": 3}, "scale has no 'm'. It takes n, block_size, PACK"),
        (SCALE, {"grid": "ceil(m / 4)"}, "no m here"),
        (SCALE, {"shapes": {"in": "2 * n"}}, "gives in 600 elements, but its array has 300"),
        (SCALE, {"defines": {"PACK": ["a", "b"]}}, "must hold whole numbers"),
        (SCALE, {"rule": 3}, "rule must be"),
        ("no_such.cu", {}, "no_such.cu cannot be read"),
    ],
    ids=range(9),
)
def test_a_wrong_call_says_what_is_wrong(source, changes, said):
    with pytest.raises(ValueError, match=said):
        ladder_of(source, scale_call(**changes))


def test_a_leading_dimension_follows_the_row():
    source = NAIVE.replace("int K)", "int K, int lda)").replace("row * K", "row * lda")
    call = product_call(args=[floats(32, 36), floats(32, 32), wb.empty((32, 32)), 32, 32, 32, 36])
    job = job_at(source, call, K=50)
    assert (job.buffer("A").shape, job.launches[0].args[-1]) == ((32, 54), 54)


def test_one_block_with_no_size_grows_with_its_arrays():
    source = "__global__ void spread(const int* x, int* y) { for (int k = 0; k < 7; ++k) y[7 * threadIdx.x + k] = x[threadIdx.x]; }"  # noqa: E501
    call = {"grid": 1, "block": 64, "args": [np.ones(64, np.int32), wb.empty((64, 7), "int32")]}
    assert outline(job_at(source, call, n=10)) == ([(10,), (10, 7)], (1, 1, 1), (10, 1, 1), 0)


@pytest.mark.slow
def test_at_its_own_sizes_every_recorded_kernel_is_launched_as_it_was_called():
    def passed(job):
        (launch,) = job.launches
        arrays = {each.name: (each.shape, each.initial_array().tobytes()) for each in job.buffers}
        arguments = [arrays[each.buffer] if isinstance(each, Pointer) else each for each in launch.args]
        return launch.program.text, launch.grid, launch.block, launch.shared, arguments

    for case in (*results.CASES, *faults.CASES):
        source = (ROOT / "tests" / "agreement" / "breadth" / "kernels" / f"{case.name}.cu").read_text()
        call = {"grid": case.grid, "block": case.block, "args": case.args(np.random.default_rng(0))}
        called, _ = bare_request(source, None, *call.values(), case.shared, None, None, (), ())
        assert passed(job_at(source, call | {"shared": case.shared})) == passed(build_job(called)), case.name


def test_a_filters_width_is_a_size_and_a_warps_is_not():
    source = """#define MASK_WIDTH 5
    #define WARP_SIZE 32
    __global__ void smooth(const float* x, const float* mask, float* y, int n) {
      int i = blockIdx.x * WARP_SIZE + threadIdx.x;
      float sum = 0;
      for (int k = 0; k < MASK_WIDTH; ++k) if (i < n) sum += x[i + k] * mask[k];
      if (i < n) y[i] = sum; }"""
    call = {"grid": 2, "block": 32, "args": [floats(68), floats(5), wb.empty(64), 64]}
    assert outline(job_at(source, call, n=100, MASK_WIDTH=7)) == ([(106,), (7,), (100,)], (4, 1, 1), (32, 1, 1), 0)


def test_a_list_may_be_any_iterable_and_a_block_may_be_listed_beside_its_macro():
    source = SCALE.replace("blockDim.x", "THREADS")
    call = scale_call(grid=None, block=[32, 64], defines={"THREADS": [32, 64]}, PACK=(2**each for each in range(3)))
    assert ladder_of(source, call).asked == {"THREADS": [32, 64], "PACK": [1, 2, 4]}


def test_a_further_versions_file_finds_its_own_header(tmp_path):
    (tmp_path / "step.h").write_text("#define STEP 1")
    (tmp_path / "mine.cu").write_text('#include "step.h"\n' + SCALE.replace("++i", "i += STEP"))
    assert (
        wb.compare(SCALE, "mine", sources={"mine": tmp_path / "mine.cu"}, **scale_call(), device="cpu").runs["mine"].ok
    )
