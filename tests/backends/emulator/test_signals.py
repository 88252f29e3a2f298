"""Fences, signals and the scopes of atomics."""

import numpy as np
import pytest
from support import errors

import workbench as wb


def launch(body, grid, block, head=""):
    """The body starts on line 3."""
    source = f"""{head}
    __global__ void k(int* x, int* y, int* n) {{ int t = threadIdx.x, b = blockIdx.x; __shared__ int s[64], flag;
    {body} }}"""
    args = [np.zeros(256, "int32"), np.zeros(256, "int32"), np.zeros(1, "int32")]
    return wb.launch(source, grid=grid, block=block, args=args, device="cpu")


@pytest.mark.parametrize(
    ("steps", "is_sound"),
    [
        ("x[b * 64 + t] = t; __threadfence(); __syncthreads();", True),
        ("x[b * 64 + t] = t; __syncthreads(); if (t == 0) __threadfence();", True),
        ("if (t >= 32) { x[b * 64 + t] = t; __threadfence(); } __syncthreads();", True),
        ("if (t == 0) { atomicAdd(x + 63, 1); __threadfence(); }", True),
        ("__threadfence(); x[b * 64 + t] = t; __syncthreads();", False),
        ("x[b * 64 + t] = t; __threadfence();", False),
        ("if (t == 0) { __threadfence(); x[b * 64 + 63] = 1; }", False),
        ("if (t == 0) { __threadfence(); ((volatile int*)x)[b * 64 + 63] = 1; }", False),
        ("if (t == 0) { __threadfence(); atomicAdd(x + 63, 1); }", False),
    ],
)
def test_the_last_block_is_handed_only_what_came_before_a_fence(steps, is_sound):
    run = launch(f"{steps} if (t == 0 && atomicAdd(n, 1) == 2) {{\n*y = x[63] + x[127] + x[191]; *n = 0; }}", 3, 64)
    assert errors(run) == ([] if is_sound else [("race", 4)])
    assert is_sound or "write the data, then fence, then signal" in run.findings[0].message


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("s[0] = 5; __threadfence_block(); atomicExch(&flag, 1);", []),
        ("__threadfence_block(); s[0] = 5; atomicExch(&flag, 1);", [("race", 4)]),
        ("__threadfence_block(); atomicExch(&flag, 1); s[0] = 5;", [("race", 4)]),
    ],
)
def test_a_mailbox_in_one_block(steps, expected):
    body = f"if (!t) flag = s[0] = 0; __syncthreads(); if (!t) {{ {steps} }}\n"
    assert errors(launch(body + "if (t == 63) { while (!atomicAdd(&flag, 0)) {} *y = s[0]; }", 1, 64)) == expected


@pytest.mark.parametrize(("after", "expected"), [("__threadfence();", []), ("", [("race", 4)])])
@pytest.mark.parametrize(("grid", "block"), [(4, 1), (1, 4), (2, 40)])
def test_a_lock_needs_its_fence_after_the_work(after, expected, grid, block):
    body = f"while (atomicCAS(n, 0, 1)) {{}} __threadfence();\n*x += 1; {after} atomicExch(n, 0);"
    assert errors(launch(body, grid, block)) == expected


def test_a_warp_may_pass_on_what_another_has_handed_it():
    body = """if (!t) flag = 0; __syncthreads();
    if (t == 63) { x[b] = 1; __threadfence_block(); atomicExch(&flag, 1); }
    if (!t) { while (!atomicAdd(&flag, 0)) {} __threadfence(); if (atomicAdd(n, 1) == 1) *y = x[0] + x[1]; }"""
    assert errors(launch(body, 2, 64)) == []


@pytest.mark.parametrize(
    ("body", "grid", "is_sound"),
    [
        ("atomicAdd_block(x, 1);", 1, True),
        ("atomicAdd_block(x + b, 1); atomicAdd(x + b, 1);", 3, True),
        ("if (!t) flag = 0; __syncthreads(); atomicAdd_block(&flag, 1);", 3, True),
        ("atomicAdd_block(x, 1);", 2, False),
        ("atomicMax_block(x + t, b);", 2, False),
        ("if (b) atomicAdd(x, 1); else atomicAdd_block(x + t, 2);", 2, False),
        ("if (!t && b % 700 == 0) atomicExch_block(x, b);", 701, False),
    ],
)
def test_an_atomic_of_block_scope_is_not_atomic_between_blocks(body, grid, is_sound):
    run = launch(body, grid, 64)
    assert errors(run) == ([] if is_sound else [("race", 3)])
    assert is_sound or "only among the threads of one block" in run.findings[0].message


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("__syncwarp(0xffff);", [("barrier", 3)]),
        ("__syncwarp(__ballot_sync(~0u, t < 20));", [("barrier", 3)]),
        ("if (t < 16) __syncwarp(0xffff);", []),
    ],
)
def test_the_mask_of_a_syncwarp_must_name_its_caller(call, expected):
    assert errors(launch(call, 1, 32)) == expected


@pytest.mark.slow
@pytest.mark.parametrize(("second", "expected"), [("gate.arrive_and_wait();", set()), ("", {"race"})])
def test_each_round_of_a_cuda_barrier_orders_only_what_came_before(second, expected):
    body = f"""__shared__ cuda::barrier<cuda::thread_scope_block> gate; if (!t) init(&gate, 64); __syncthreads();
    for (int i = 0; i < 3; ++i) {{ s[t] = i + t; gate.arrive_and_wait(); y[t] += s[63 - t]; {second} }}"""
    assert {kind for kind, _ in errors(launch(body, 1, 64, "#include <cuda/barrier>"))} == expected
