import numpy as np
import pytest

import workbench as wb

KERNEL = '#include "common.h"\n__global__ void k(real* x) { x[0] = twice(TILE); }\n'
DEVICE_PART = "#define TILE 8\ntypedef float real;\n__host__ __device__ inline int twice(int n) { return 2 * n; }\n"


@pytest.mark.parametrize(
    "host_part",
    [
        "#include <strings.h>",
        "#include <cufft.h>\n__device__ float size(cufftComplex z) { return z.x; }",
        "#ifndef __linux__\n#error Unsupported system\n#endif",
        "typedef struct __align__(8) { int a, b; } Pair;\nint first(Pair p) { return p.a; }",
        "#include <cublas_v2.h>\nstatic cublasHandle_t handle;",
        "#include <iostream>\nvoid say(int n) { std::cout << n; }",
        "#include <sys/time.h>\ndouble now(struct timeval* t, void*) { gettimeofday(t, 0); return t->tv_sec; }",
    ],
)
def test_a_header_keeps_what_device_code_needs(tmp_path, host_part):
    (tmp_path / "common.h").write_text(f"#pragma once\n{host_part}\n{DEVICE_PART}")
    run = wb.launch(KERNEL, grid=1, block=1, args=[wb.empty(1)], include_dirs=tmp_path, device="cpu")
    assert (run.findings, run.arrays[0].tolist()) == ([], [16])


def test_register_and_fixed_width_types_need_no_include(device):
    source = "__global__ void k(uint32_t* x) { register uint8_t v = 3; x[0] = v; }"
    assert wb.launch(source, grid=1, block=1, args=[wb.empty(1, np.uint32)], device=device).arrays[0] == [3]


def test_an_unknown_parameter_type_is_the_first_error():
    run = wb.launch("__global__ void k(real* x, int n) {\n  x[n] = 1;\n}", grid=1, block=1, device="cpu")
    assert "real" in run.findings[0].message
    assert "host variable" not in run.findings[0].message
