"""Sources that were written against the first release's headers."""

import numpy as np
import pytest
from support import edited

import workbench as wb

PACKED = """BEFORE
#include "common/ragged_pack.cuh"
#include "common/HEADER.cuh"
AFTER
__global__ void k(const float* x, float* y) { store_pack(y, 0, 4, load_pack(x, 0, 4)); }"""


def copied(before="", after="", header="pack", **defines):
    source = PACKED.replace("BEFORE", before).replace("AFTER", after).replace("HEADER", header)
    defines |= {"PACK_SIZE": 4}
    args = [np.arange(4, dtype=np.float32), wb.empty(4)]
    return wb.launch(source, grid=1, block=1, args=args, defines=defines, reference=lambda x: x, device="cpu")


def test_the_first_releases_names_in_the_headers_still_compile():
    source = """#include "common/bulk_copy.cuh"
    #include "common/three_tf32.cuh"
    __global__ void k(const float4* x, float* y) {
      __shared__ float4 landed;
      __shared__ Landing landing;
      landing.prepare(), landing.request(landed, *x), landing.wait(0);
      Halves both = halves(landed.w);
      *y = __uint_as_float(both.head) + __uint_as_float(both.tail);
    }"""
    args = [np.arange(4, dtype=np.float32) / 7, wb.empty(1)]
    assert wb.launch(source, grid=1, block=1, args=args, reference=lambda x: x[3:], device="cpu").ok


def test_wgmma_still_takes_a_pointer_into_a_panel():
    by_pointer = """template <int SUMS>
    __device__ void by_pointer(float (&part)[SUMS], Halves (&a)[4][4], const Panel& b) {
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
      for (int s = 0; s < 4; ++s) {
        wgmma<&Halves::tail>(part, a[s], b.head[2 * s], s > 0);
        wgmma<&Halves::head>(part, a[s], b.tail[2 * s], true);
        wgmma<&Halves::head>(part, a[s], b.head[2 * s], true);
      }
      asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    }
    using WarpRows"""
    source = edited("warpgroups", "start_product(", "by_pointer(", "matmul").replace("using WarpRows", by_pointer)
    assert wb.run("matmul", "warpgroups", source=source, m=70, n=130, k=40, device="cpu", inspect=False).ok


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize("header", ["register_tile", "matmul_loads", "warp_tile"])
def test_a_source_may_have_a_floatx_and_a_dtype_of_its_own(header, place):
    tiles = {} if header == "register_tile" else {"BLOCK_TILE": 64, "THREAD_TILE": 4, "DEPTH": 8}
    run = copied(header=header, DTYPE="unsigned short", **{place: "typedef DTYPE floatX;"}, **tiles)
    assert (run.ok, run.findings) == (True, []), run


def test_a_format_that_comes_too_late_for_the_packs_is_refused():
    run = copied(after='#include "common/float_x.cuh"', DTYPE="BFLOAT16")
    assert "Include common/float_x.cuh before the other" in run.findings[0].message
    assert copied(after='#include "common/float_x.cuh"').ok
