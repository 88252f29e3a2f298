"""wgmma's layouts, as the PTX manual states them, and its typical faults."""

import ml_dtypes
import numpy as np
import pytest
from support import assert_found, sampled

import workbench as wb

SWIZZLES = {16: 0, 128: 1, 64: 2, 32: 3}
TYPES = {"bf16": ml_dtypes.bfloat16, "f16": np.float16, "tf32": np.float32, "s8": np.int8}
COLUMNS = 128


def laid_out(matrix, span, is_transposed):
    """A tile of a matrix whose rows hold terms, with the descriptor's two steps."""
    lines = np.ascontiguousarray(matrix.T if is_transposed else matrix).view(np.uint8)
    lines = np.pad(lines, ((0, 0), (0, -lines.shape[1] % span)))
    # By [eight lines, span, line, piece, byte]. Each eight lines of one span lie together.
    tile = lines.reshape(-1, 8, lines.shape[1] // span, span // 16, 16).transpose(0, 2, 1, 3, 4).copy()
    for line in range(8):
        tile[:, :, line] = tile[:, :, line, np.arange(span // 16) ^ line * span // 128]
    to_next_span, to_next_lines = 8 * span, tile[0].nbytes
    steps = (to_next_lines, to_next_span) if is_transposed and span == 16 else (to_next_span, to_next_lines)
    return tile.reshape(-1), f"{steps[0]}, {steps[1]}, {SWIZZLES[span]}"


def product_source(kind, terms, options):
    sums, c_type = COLUMNS // 2, "int" if kind == "s8" else "float"
    registers = ", ".join(f"%{each}" for each in range(sums))
    bound = ", ".join(f'"+{"r" if kind == "s8" else "f"}"(d[{each}])' for each in range(sums))
    return f"""
__global__ void k(const uint8_t* a, const uint8_t* b, {c_type}* c) {{
  __shared__ __align__(1024) uint8_t left[A_BYTES], right[B_BYTES];
  for (int i = threadIdx.x; i < A_BYTES; i += 128) left[i] = a[i];
  for (int i = threadIdx.x; i < B_BYTES; i += 128) right[i] = b[i];
  proxy_fence();
  __syncthreads();
  {c_type} d[{sums}];
  for (auto& each : d) each = 1;
  wgmma_fence();
  asm volatile("wgmma.mma_async.sync.aligned.m64n{COLUMNS}k{terms}.{"s32" if kind == "s8" else "f32"}.{kind}.{kind} "
               "{{{registers}}}, %{sums}, %{sums + 1}, {options};\\n"
               "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
               : {bound} : "l"(descriptor(left, A_STEPS)), "l"(descriptor(right, B_STEPS)) : "memory");
  for (int i = 0; i < {sums}; ++i) c[place_of(i, {COLUMNS})] = d[i];
}}"""


LAYOUTS = [
    *((kind, span, 0, 0) for kind in TYPES for span in SWIZZLES),
    *(("bf16", span, *transposes) for span in SWIZZLES for transposes in ((1, 0), (0, 1))),
]


@pytest.mark.parametrize(("kind", "span", "a_down", "b_down"), sampled(LAYOUTS, lambda each: each[2:]))
def test_every_layout_of_both_operands(launch, hopper, kind, span, a_down, b_down):
    rng, terms = np.random.default_rng(span), 32 // np.dtype(TYPES[kind]).itemsize
    a, b = (rng.integers(-9, 10, (rows, terms)) for rows in (64, COLUMNS))
    left, a_steps = laid_out(a.astype(TYPES[kind]), span, a_down)
    right, b_steps = laid_out(b.astype(TYPES[kind]), span, b_down)
    # The sums are kept, or dropped with A negated.
    options = {"s8": "1", "tf32": "0, -1, 1"}.get(kind, f"1, 1, 1, {a_down}, {b_down}")
    run = launch(
        product_source(kind, terms, options),
        grid=1,
        block=128,
        args=[left, right, wb.empty((64, COLUMNS), "int32" if kind == "s8" else "float32")],
        defines={"A_BYTES": len(left), "B_BYTES": len(right), "A_STEPS": a_steps, "B_STEPS": b_steps},
        device=hopper,
    )
    assert run.findings == []
    assert np.array_equal(run.arrays[2], -a @ b.T if kind == "tf32" else a @ b.T + 1)


TWO_TILES = """
__global__ void k(const float* a, const float* b, float* c) {
  __shared__ __align__(128) float left[2][64][4], right[2][8][4];
  float d[4] = {};
  for (int turn = 0; turn < 2; ++turn) {
    for (int i = threadIdx.x; i < 512; i += 128) left[i % 8 / 4][i / 8][i % 4] = a[i / 8 * 16 + 8 * turn + i % 8];
    if (int i = threadIdx.x; i < 64) right[i % 8 / 4][i / 8][i % 4] = b[i / 8 * 16 + 8 * turn + i % 8];
    proxy_fence();
    __syncthreads();  // filled
    wgmma_fence();
    wgmma(d, descriptor(left, 1024, 128), descriptor(right, 128, 0));
    wgmma_commit();
    wgmma_wait(d);
    __syncthreads();  // used
  }
  for (int i = 0; i < 4; ++i) c[place_of(i, 8)] = d[i];
}"""
A, B = (np.random.default_rng(rows).integers(1, 9, (rows, 16)).astype(np.float32) for rows in (64, 8))
SETTINGS = {"grid": 1, "block": 128, "args": [A, B, wb.empty((64, 8))], "reference": lambda a, b: a @ b.T}
WAIT_LATE = "    wgmma_wait(d);\n", "\n", "  for (int i = 0; i < 4;", "  wgmma_wait(d); for (int i = 0; i < 4;"


def test_a_sound_product_has_no_finding_and_its_sums_are_explained(launch, hopper):
    run = launch(TWO_TILES, device=hopper, **SETTINGS)
    assert run.findings == []
    assert run.counters.flops == 2 * 64 * 8 * 16
    reads = {(each.buffer, each.index) for each in run.explain("c", (37, 5)).reads}
    assert reads == {("a", 37 * 16 + term) for term in range(16)} | {("b", 5 * 16 + term) for term in range(16)}


@pytest.mark.parametrize(
    ("changes", "kind", "severity", "line", "words"),
    [
        (("proxy_fence();", ""), "race", "warning", 11, "wrote on line 6, and may see what was there before"),
        (("wgmma_fence();", ""), "race", "warning", 11, "no wgmma.fence"),
        (("__syncthreads();  // filled", ""), "race", "error", 11, "reads shared left"),
        (WAIT_LATE, "race", "error", 6, "while wgmma on line 11 may still be reading it"),
        (("wgmma_commit();", "", "turn < 2", "turn < 1"), "race", "warning", 16, "may not have finished"),
        (("wgmma_wait(d);", "", "turn < 2", "turn < 1"), "race", "warning", 16, "may not have finished"),
        (("    wgmma(d", "    if (threadIdx.x < 64) wgmma(d"), "barrier", "error", 11, "thread 64 of block 0 misses"),
        (("right, 128, 0", "right, 256, 0"), "out-of-bounds", "error", 11, "'s wgmma reads 16 bytes at shared right["),
        (("i < 64)", "i < 60)"), "uninitialized", "error", 11, "right[1][7][0], which nothing has written"),
        (
            ("__shared__ __align__(128)", "__shared__ volatile float first; first = 0; __shared__"),
            *("misaligned", "error", 11, "left, which starts 4 bytes past a multiple of 16"),
        ),
        (
            ("left, 1024, 128", "&left[0][8], 16, 128, 3", "[2][64][4], r", "[3][64][4], r"),
            "misaligned",
            "warning",
            11,
            "starts 128 bytes past a multiple of 256",
        ),
    ],
)
def test_typical_faults(launch, changes, kind, severity, line, words):
    assert_found(launch(TWO_TILES, *changes, **SETTINGS), kind, line, words, severity)


def test_a_warpgroup_needs_four_warps(launch):
    assert_found(launch(TWO_TILES, **SETTINGS | {"block": 96}), "barrier", 11, "leaves its warpgroup short")


@pytest.mark.parametrize("transposes", ["", ".trans"])
def test_stmatrix_stores_what_ldmatrix_would_load_and_one_lane_is_elected(launch, hopper, transposes):
    source = """
    __global__ void k(const unsigned* x, unsigned* y, int* chosen) {
      __shared__ __align__(16) unsigned rows[64];
      int t = threadIdx.x;
      asm volatile("stmatrix.sync.aligned.m8n8.x2TRANS.shared.b16 [%0], {%1, %2};"
                   :: "r"(at(rows + t % 16 * 4)), "r"(x[t]), "r"(x[32 + t]) : "memory");
      __syncwarp();
      y[t] = rows[t], y[32 + t] = rows[32 + t];
      asm volatile("{ .reg .pred p; elect.sync _|p, -1; selp.b32 %0, 1, 0, p; }" : "=r"(chosen[t]));
    }"""
    x = np.arange(128, dtype=np.uint16).reshape(2, 8, 8)
    args = [x.view(np.uint32), wb.empty(64, "uint32"), wb.empty(32, "int32")]
    run = launch(source, "TRANS", transposes, grid=1, block=32, args=args, device=hopper)
    assert run.findings == []
    assert np.array_equal(run.arrays[1].view(np.uint16).reshape(x.shape), x.swapaxes(1, 2) if transposes else x)
    assert run.arrays[2].sum() == 1
    assert {each.index for each in run.explain("y", 4).reads} == ({0, 4} if transposes else {4})
