import numpy as np
import pytest
from support import errors

import workbench as wb

X = np.arange(64, dtype=np.float32)


def launch(body, device="cpu", block=32, grid=1, **options):
    source = f"__global__ void k(const float* x, float* y, int n) {{ int t = threadIdx.x;\n{body}\n}}"
    return wb.launch(source, grid=grid, block=block, args=[X, wb.empty(64), 1], device=device, **options)


def test_barriers_order_shared_memory_in_blocks_that_are_not_whole_warps(device):
    body = """__shared__ float s[20]; s[t] = x[blockIdx.x * 20 + t];
    for (int d = 1; d < 20; d *= 2) {
      __syncthreads(); float left = t >= d ? s[t - d] : 0; __syncthreads(); s[t] += left;
    }
    y[blockIdx.x * 20 + t] = s[t];"""
    run = launch(body, device, block=20, grid=3)
    assert run.ok, run
    assert (run.arrays[1][:60] == X[:60].reshape(3, 20).cumsum(axis=1).ravel()).all()


def test_lanes_of_one_instruction_may_use_different_buffers_and_spaces(device):
    body = """__shared__ float s[32]; s[t] = -t; __syncthreads();
    const float* p = t % 3 == n ? s : x; y[t] = p[31 - t];"""
    assert launch(body, device).arrays[1][:32].tolist() == [(t - 31 if t % 3 == 1 else 31 - t) for t in range(32)]


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ("y[t] = x[t + 33];", "out-of-bounds", "Thread 31 of block 0 reads 4 bytes at x[64], past its 64 elements"),
        ("y[t - n] = 1;", "out-of-bounds", "writes 4 bytes at y[-1], 4 bytes before its start"),
        ("*(float2*)(y + n) = {x[0], x[1]};", "misaligned", "8 bytes at y[1]"),
        ("__shared__ volatile float s[31]; s[t] = 1; y[t] = s[0];", "out-of-bounds", "shared s[31], past its 31"),
        ("extern __shared__ volatile float d[]; d[t] = 1;", "out-of-bounds", "size in bytes as shared="),
        ("float v[4]; for (int i = 0; i < 4; ++i) v[i] = x[i]; y[t] = v[t];", "out-of-bounds", "local memory"),
        ("*(float*)(size_t)(n - 1) = 1;", "out-of-bounds", "null pointer"),
    ],
)
def test_every_access_is_checked(body, kind, words):
    run = launch(body)
    assert errors(run) == [(kind, 2)]
    assert words in run.findings[0].message


def test_too_little_dynamic_shared_memory_is_put_down_to_its_unit():
    (finding,) = launch("extern __shared__ volatile float d[]; d[t] = 1;", shared=32).findings
    assert "shared d[8], past its 32 bytes. The launch's shared= is in bytes" in finding.message


def test_a_fault_in_many_threads_is_one_finding_with_a_count():
    (finding,) = launch("y[blockIdx.x * 256 + t] = 1;", block=256, grid=4000).findings
    assert finding.count == 256 * 4000 - 64


def test_a_count_that_is_cut_short_says_so_and_is_the_same_each_time():
    ((finding,), (again,)) = (launch("y[64 + t] = 1;", block=256, grid=40_000).findings for _ in range(2))
    assert 256 * 4000 < finding.count == again.count < 256 * 40_000
    assert f"At least {finding.count:,} threads" in finding.message


def test_a_block_that_never_ends_does_not_hide_an_earlier_fault():
    body = "if (blockIdx.x == 0) y[64] = 1; else while (((volatile const float*)x)[n]) {}"
    run = launch(body, block=256, grid=400, timeout=600)
    assert errors(run) == [("out-of-bounds", 2)]


def test_a_fault_in_a_header_is_charged_to_the_line_that_called_it():
    assert errors(launch("\ny[t] = __ldg(x + 40 + t);")) == [("out-of-bounds", 3)]


def test_an_instruction_beyond_the_emulator_is_named_only_if_reached():
    body = "if (n == {}) y[t] = tex2Dgather<float4>((cudaTextureObject_t)x, t, 0).x;"
    assert launch(body.format(0)).ok
    run = launch(body.format(1))
    assert errors(run) == [("unsupported", 2)]
    assert "tld4" in run.findings[0].message


@pytest.mark.parametrize(("use", "found"), [("", []), ("y[t + 32] =", [("uninitialized", 1)])])
def test_an_exchange_reads_unwritten_memory_only_if_its_result_is_used(use, found):
    source = f"__global__ void k(int* y) {{ int t = threadIdx.x; {use} atomicExch(y + t, 0); }}"
    assert errors(wb.launch(source, grid=1, block=32, args=[wb.empty(64, "int32")], device="cpu")) == found
