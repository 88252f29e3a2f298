from dataclasses import replace

import numpy as np
import pytest
from support import edited, errors, line_of, source_of

import workbench as wb
from workbench.analysis.inspection import known_inspection

X = np.arange(256, dtype=np.int32)


def launch(body, block=64, grid=1, device="cpu", **options):
    """The body starts on line 2."""
    source = f"__global__ void k(int* x, int* y, int n) {{ int t = threadIdx.x; __shared__ int s[64];\n{body}\n}}"
    run = wb.launch(source, grid=grid, block=block, args=[X, wb.empty(256, "int32"), 16], device=device, **options)
    return replace(run, findings=[each for each in run.findings if each.kind != "compile" or each.severity == "error"])


def test_a_race_names_both_accesses(device):
    (race,) = launch("s[t] = x[t];\ny[t] = s[63 - t];", device=device).findings
    assert (race.kind, race.line, race.buffer, race.thread, race.count) == ("race", 3, "s", (0, 0, 0), 64)
    assert "Thread 0 of block 0 reads shared s[63]," in race.message
    assert "thread 63 of block 0 writes it on line 2" in race.message


@pytest.mark.parametrize(
    ("body", "options", "expected"),
    [
        ("y[t] = x[(t + 1) % 64];\nx[t] = 0;", {}, [("race", 3)]),
        ("y[t] = x[(t + 1) % 64]; __syncthreads();\nx[t] = 0;", {}, []),
        (
            "y[blockIdx.x] = x[0]; __syncthreads();\nif (blockIdx.x == 1) x[0] = 7;",
            {"grid": 2, "block": 1},
            [("race", 3)],
        ),
        ("((char*)y)[t] = t;", {}, []),
        ("((char*)y)[t] = t;\nif (t == 0) x[0] = y[0];", {}, [("race", 3)]),
        ("atomicAdd(x, 1); y[t] = *(volatile int*)x;", {}, [("race", 2)]),
        ("atomicAdd(x, 1);\ny[t] = x[n - 16];", {}, [("race", 3)]),
        ("s[t] = t; __syncwarp();\ny[t] = s[t ^ 1];", {}, []),
        ("s[t] = t; __syncwarp();\ny[t] = s[t ^ 32];", {}, [("race", 3)]),
        ("s[t] = t; __syncwarp(t & 16 ? 0xffff0000 : 0xffff);\ny[t] = s[t ^ 16];", {}, [("race", 3)]),
        ("s[t] = t; if (t >= n) return; __syncthreads(); y[t] = s[63 - t];", {}, []),
        ("if (t == 0) s[0] = x[0]; y[t] = t == 0 ? *(s + 0) : t;", {}, []),
        ("if (t < n) s[t] = t; __syncthreads();\ny[t] = s[t];", {}, [("uninitialized", 3)]),
        ("int old = x[0], seen; do { seen = old; old = atomicCAS(x, seen, seen * 3); } while (old != seen);", {}, []),
        ("int old = x[1];\natomicCAS(x + t, old, 5);", {}, [("race", 3)]),
        (
            "int old = x[3], seen; do { seen = old; old = atomicCAS(x + 3, seen, seen * 3); } while (old != seen);",
            {},
            [],
        ),
        (
            "__shared__ int a; if (!t) a = x[0]; int v = x[t];\nif (blockIdx.x) v += a; y[blockIdx.x * 64 + t] = v;",
            {"grid": 2},
            [("race", 3)],
        ),
        (
            "__shared__ int a; if (t == 0) a = x[0]; int v = x[t];\nif (blockIdx.x) v += a; y[t] = v;",
            {"grid": 1},
            [],
        ),
        (
            "struct P { bool a; int b; short c; }; __shared__ P p[64]; p[t].a = t; p[t].b = t; p[t].c = t; "
            "__syncthreads(); P q = p[63 - t]; __syncthreads(); p[t] = q; __syncthreads(); y[t] = p[t ^ 1].b;",
            {},
            [],
        ),
        ("__shared__ char c[64]; if (t < n) c[t] = t;\n((char*)y)[t] = c[t ^ 64 & n];", {}, [("uninitialized", 3)]),
        ("atomicAdd(y, 1);", {}, [("uninitialized", 2)]),
    ],
)
def test_races_and_unwritten_reads(body, options, expected):
    run = launch(body, **options)
    assert errors(run) == expected
    assert len(run.findings) == len(expected)


@pytest.mark.parametrize(
    ("body", "grid", "advice"),
    [
        ("x[t % 4] += t;", 1, "use an atomic, such as atomicAdd"),
        ("s[t] = t;\ny[t] = s[(t + 1) % 64];", 1, "Put a __syncthreads()"),
        ("s[t] = t;\ny[t] = s[t ^ 1];", 1, "__syncwarp()"),
        ("if (t == 0) { while (atomicCAS(x, 0, 1)) {} x[1] += 1; atomicExch(x, 0); }", 2, "__threadfence()"),
    ],
)
def test_a_races_advice_would_mend_it(body, grid, advice):
    assert advice in launch(body, grid=grid).findings[0].message


def test_one_lane_may_signal_for_its_warp():
    body = """__shared__ int flag; if (t == 0) flag = 0; __syncthreads();
    if (t < 32) { s[t] = t; __syncwarp(); if (t == 0) { __threadfence_block(); atomicExch(&flag, 1); } }
    else { if (t == 32) while (!atomicAdd(&flag, 0)) {} __syncwarp(); y[t] = s[t - 32]; }"""
    assert errors(launch(body)) == []
    assert errors(launch(body.replace("s[t] = t; __syncwarp();", "s[t] = t;"))) == [("race", 4)]


def test_a_race_between_blocks_that_run_in_different_batches():
    body = "if (t == 0 && blockIdx.x == 3) y[0] = x[1];\nif (t == 0 && blockIdx.x == 298) x[1] = 0;"
    run = launch(body, block=256, grid=301, inspect=True)
    assert [kind for kind, _ in errors(run)] == ["race"]
    assert "Nothing orders different blocks" in run.findings[0].message


def test_a_write_through_a_pointer_from_memory_is_still_checked():
    body = "__shared__ int* p; if (t == 0) p = x; y[t] = x[n]; __syncthreads();\nif (t + blockIdx.x == 0) p[n] = 1;"
    assert ("race", 3) in errors(launch(body, grid=2))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "if (t < n) { y[t] = 1;\n__syncthreads(); x[t] = 2; } else { x[t] = 3;\n__syncthreads(); y[t] = 4; }",
            "another, on line",
        ),
        ("s[t] = t; if (t < n)\n__syncthreads();\ny[t] = s[63 - t];", "skips this barrier"),
        ("if (t > 60) return; s[t] = t; if (t < n)\n__syncthreads();\ny[t] = s[60 - t];", "skips this barrier"),
        ("for (int i = 0; i < t; ++i) { x[t] += i;\n__syncthreads(); }\ny[t] = 1;", "skips this barrier"),
        ("if (!n) return; for (int i = 0; i < t; ++i) { x[t] += i;\n__syncthreads(); }\ny[t] = 1;", "skips this"),
        ("if (t > 60) { y[t] = 0; return; } s[t] = t; if (t < n)\n__syncthreads();\ny[t] = s[60 - t];", "skips this"),
        ("if (t >= n) { x[t] += 1; return; }\ns[t] = t; __syncthreads();\nx[t] += s[t ^ 1];", None),
        ("if (t >= n) { y[t] = 0; return; }\ns[t] = t; __syncthreads();\ny[t] = s[n - 1 - t];", None),
        ("for (int i = t; i < 100; i += 64) { x[i] = 1;\n__syncthreads();\ny[i] = 2; }", None),
    ],
)
def test_barriers(body, expected):
    run = launch(body)
    assert [kind for kind, _ in errors(run)] == (["barrier"] if expected else [])
    assert expected is None or expected in run.findings[0].message


@pytest.mark.parametrize("qualifier", ["", "__noinline__"])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("for (int i = 0; i < t; ++i) { x[t] += i;\n__syncthreads(); }\ny[t] = 1;", [("barrier", 2)]),
        ("if (t >= 16) { y[t] = 0; return; }\nx[t] = t; __syncthreads();\ny[t] = x[15 - t];", []),
    ],
)
def test_a_barrier_in_a_device_function(qualifier, body, expected):
    source = f"__device__ {qualifier} void f(int* x, int* y, int t) {{ {body} }}\n"
    source += "__global__ void k(int* x, int* y) { f(x, y, threadIdx.x); }"
    assert errors(wb.launch(source, grid=1, block=64, args=[X, wb.empty(64, "int32")], device="cpu")) == expected


@pytest.mark.parametrize(("fence", "expected"), [("__threadfence", []), ("__threadfence_block", [("race", 3)])])
def test_only_a_device_wide_fence_orders_blocks(fence, expected):
    body = f"y[blockIdx.x] = 1; {fence}(); if (atomicAdd(x, 1) == 1)\ny[2] = y[0] + y[1];"
    assert errors(launch(body, grid=2, block=1)) == expected


@pytest.mark.parametrize(("grid", "block"), [(1, 32), (6, 256)])
def test_a_crowded_compare_and_swap_loop_loses_nothing_and_its_warps_meet_again(grid, block):
    body = "int old = x[0], seen; do { seen = old; old = atomicCAS(x, seen, seen + 2); } while (old != seen);"
    run = launch(f"{body} if (blockIdx.x == 0) y[t] = t;", grid=grid, block=block)
    assert (run.findings, run.arrays[0][0]) == ([], 2 * grid * block)
    assert run.counters.global_store_requests == block // 32


@pytest.mark.parametrize(("guard", "warnings"), [("", ["barrier"]), ("if (t % 32 < 16)", [])])
def test_a_mask_must_name_its_caller(guard, warnings):
    run = launch(f"{guard} y[t] = __ballot_sync(0xffff, x[t] > 3);")
    assert (run.ok, [each.kind for each in run.findings]) == (True, warnings)


@pytest.mark.parametrize(
    ("offset", "stride", "warnings"), [(8, 20, []), (1, 16, ["misaligned"]), (0, 17, ["misaligned"])]
)
def test_wmma_needs_aligned_rows(offset, stride, warnings):
    source = """#include <mma.h>
    using namespace nvcuda::wmma;
    __global__ void k(float* y, int offset, int stride) {
      fragment<accumulator, 16, 16, 16, float> c; fill_fragment(c, 1.0f);
      store_matrix_sync(y + offset, c, stride, mem_row_major); }"""
    run = wb.launch(source, grid=1, block=32, args=[wb.empty(512), offset, stride], device="cpu")
    assert [each.kind for each in run.findings] == warnings


def test_a_copy_is_unreadable_until_its_wait_even_over_older_data():
    start = 's[t] = 0; asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: '
    start += '"r"((int)__cvta_generic_to_shared(s + t)), "l"(x + t) : "memory");'
    wait = 'asm volatile("cp.async.wait_all;" ::: "memory");'
    early = launch(f"{start} __syncthreads();\ny[t] = s[t]; {wait}")
    assert errors(early) == [("uninitialized", 3)]
    assert "asynchronous copy" in early.findings[0].message
    assert errors(launch(f"{start} __syncthreads(); {wait}\ny[t] = s[63 - t];")) == [("race", 3)]
    assert launch(f"{start} {wait} __syncthreads(); y[t] = s[63 - t];").arrays[1][:64].tolist() == list(
        range(63, -1, -1)
    )


def test_endless_recursion_and_endless_printing_end():
    source = """__device__ __noinline__ int f(volatile int* n) {
      return *n ? f(n) * 3 + *n : 0; }
    __global__ void k(int* y) { *y = f(y); }"""
    assert errors(wb.launch(source, grid=1, block=1, args=[[1]], device="cpu")) == [("out-of-bounds", 2)]
    run = launch('for (int i = 0; i < 300; ++i) printf("%100d", t);')
    assert len(run.stdout) == 1 << 20
    assert "cut off" in run.notes[0]
    exactly = launch('for (int i = 0; i < 256; ++i) printf("%64d", t);')
    assert (len(exactly.stdout), exactly.notes) == (1 << 20, [])


def test_counters_by_line_against_the_ideal():
    source = """__global__ void k(const float* x, float* y, int* n) { __shared__ float s[64 * 32]; int t = threadIdx.x;
    float v = x[t * 8];
    s[t * 32] = v; __syncthreads();
    if (t < 8) atomicAdd(n, 1);
    y[t] = fmaf(s[(63 - t) * 32], v, 1.0f); }"""
    counters = wb.launch(source, grid=1, block=64, args=[[1] * 512, wb.empty(64), [0]], device="cpu").counters
    load, store, atomic, last = (counters.by_line[line] for line in (2, 3, 4, 5))
    assert (load.global_load_requests, load.global_load_sectors, load.global_load_ideal_sectors) == (2, 64, 8)
    assert (store.shared_store_wavefronts, store.shared_store_ideal_wavefronts) == (64, 2)
    assert (atomic.atomics, last.flops, counters.flops) == (8, 128, 128)
    assert atomic.active_lanes < last.active_lanes == 32
    assert counters.warp_instructions == sum(each.warp_instructions for each in counters.by_line.values())


def test_a_lone_thread_is_counted_and_checked():
    run = launch("for (int i = 0; i < n; ++i) x[i] += y[i];", block=1)
    assert errors(run) == [("uninitialized", 2)]
    assert (run.counters.global_load_requests, run.counters.global_load_sectors) == (32, 32)


def test_a_large_job_is_sampled_and_says_so():
    sizes = {"batch": 16, "inputs": 200, "outputs": 6000, "device": "cpu"}
    run = wb.run("linear", "tiled", **sizes)
    assert (run.ok, run.inspected) == (True, "sampled")
    assert 0 < run.counters.blocks_counted < run.counters.blocks_launched == 375
    assert "Only a sample" in repr(run)
    assert wb.run("linear", "tiled", inspect=True, **sizes).inspected == "full"
    unseen = wb.run("linear", "tiled", inspect=False, **sizes)
    assert (unseen.inspected, unseen.counters) == ("none", None)


@pytest.mark.parametrize("barrier", ["    __syncthreads();\n    for", "    __syncthreads();\n  }"])
def test_a_deleted_barrier_is_found_at_the_panels_default_size(barrier):
    source = edited("tiled", barrier, barrier.replace("__syncthreads();", ""))
    run = wb.run("linear", "tiled", source=source, device="cpu")
    assert {kind for kind, _ in errors(run)} == {"race"}
    assert f"line {line_of(source, 'sum +=')}" in str(run.findings[0])


def test_the_trace_holds_real_addresses_and_does_not_grow_with_the_work():
    runs = (wb.run("linear", "naive", batch=1, inputs=k, outputs=40, device="cpu") for k in (400, 4000))
    short, long = (known_inspection(run).trace[0] for run in runs)
    assert (len(long.accesses), len(long.stretches)) == (len(short.accesses), 320)
    first = next(each for each in long.accesses if each.site.buffer == "w")
    assert first.site.line == line_of(source_of("naive"), "sum +=")
    assert (first.offsets == first.threads.astype(int) * 16000).all()
