"""What the driver and CUDA's libraries give a kernel: a heap, clocks, barriers in memory and wide groups."""

import numpy as np
import pytest
from support import errors

import workbench as wb

X = np.arange(256, dtype=np.int32)
GROUPS = "#include <cooperative_groups.h>\n#include <cooperative_groups/reduce.h>\n"
BARRIER = """__shared__ int s[64]; __shared__ cuda::barrier<cuda::thread_scope_block> bar;
if (t == 0) init(&bar, 64); __syncthreads();"""


def launch(body, device="cpu", head="", grid=1):
    """Without a head, the body starts on line 2."""
    source = f"{head}__global__ void k(const int* x, int* y, int n) {{ int t = threadIdx.x;\n{body}\n}}"
    return wb.launch(source, grid=grid, block=64, args=[X, wb.empty(64, "int32"), 4], device=device)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("int* p = new int[n]; for (int i = 0; i < n; ++i) p[i] = i * t; y[t] = p[x[3]]; delete[] p;", 3 * X[:64]),
        (
            "__shared__ int* p; if (t == 0) p = (int*)malloc(256); __syncthreads(); p[t] = t; __syncthreads();"
            "y[t] = p[63 - t]; __syncthreads(); if (t == 0) free(p);",
            X[63::-1],
        ),
        ("volatile int* p = (int*)malloc(n << 24); if (p) *p = 1; y[t] = p == nullptr;", np.ones(64)),
    ],
)
def test_malloc(device, body, expected):
    run = launch(body, device)
    assert run.ok, run
    assert (run.arrays[1] == expected).all()


@pytest.mark.parametrize(
    ("use", "kind", "words"),
    [
        ("p[n] = 1;", "out-of-bounds", "byte 16 of the allocation on line 2, past its 16 bytes"),
        ("y[t] = p[1];", "uninitialized", "malloc does not start at zero"),
        ("free((void*)p); y[t] = *p;", "out-of-bounds", "has been freed"),
        ("free((void*)p); free((void*)p);", "out-of-bounds", "free already"),
    ],
)
def test_allocations_are_checked_as_buffers_are(use, kind, words):
    run = launch(f"volatile int* p = (int*)malloc(4 * n); *p = t;\n{use}")
    assert errors(run) == [(kind, 3)]
    assert words in run.findings[0].message


def test_clocks_advance_with_a_warning_that_they_are_not_times():
    run = launch("clock_t a = clock(); long long b = clock64(); while (clock64() - b < 100000) {} y[t] = clock() > a;")
    assert run.arrays[1].tolist() == [1] * 64
    assert [(each.kind, each.severity, each.line) for each in run.findings] == [("unsupported", "warning", 2)]


def test_an_unknown_special_register_is_named_with_its_line():
    run = launch('asm("mov.u32 %0, %%smid;" : "=r"(y[t]));\nasm volatile("mov.u32 %0, %%pm0;" : "=r"(y[t]));')
    assert errors(run) == [("unsupported", 3)]
    assert "%pm0" in run.findings[0].message


def test_a_barrier_in_memory_waits_for_copies_phase_after_phase(device):
    rounds = """int sum = 0; for (int i = 0; i < n; ++i) {
      cuda::memcpy_async(s + t, x + 64 * i + t, 4, bar); bar.arrive_and_wait();
      sum += s[63 - t]; bar.arrive_and_wait();
    } y[t] = sum;"""
    run = launch(BARRIER + rounds, device, "#include <cuda/barrier>\n")
    assert run.ok, run
    assert (run.arrays[1] == X.reshape(4, 64).sum(axis=0)[::-1]).all()


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (BARRIER + "s[t] = t; (void)bar.arrive(); y[t] = s[63 - t];", "race"),
        (BARRIER.replace("init(&bar, 64)", "y[0] = 0") + "bar.arrive_and_wait();", "barrier"),
    ],
)
@pytest.mark.slow
def test_a_misused_barrier_in_memory(body, kind):
    assert [found for found, _ in errors(launch(body, head="#include <cuda/barrier>\n"))] == [kind]


def test_a_tile_wider_than_a_warp(device):
    body = """namespace cg = cooperative_groups; auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    y[t] = cg::reduce(tile, t, cg::plus<int>());"""
    run = launch(body, device, GROUPS)
    assert (run.findings, run.arrays[1].tolist()) == ([], [2016] * 64)


@pytest.mark.slow
def test_a_grid_sync_says_why_it_traps():
    run = launch("cooperative_groups::this_grid().sync();", head=GROUPS, grid=2)
    assert errors(run) == [("crash", 4)]
    assert "cooperative launch" in run.findings[0].message
