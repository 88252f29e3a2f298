import numpy as np
import pytest
from support import errors

import workbench as wb


def launch(head, body):
    source = f"{head}\n__global__ void k(int* y) {{ {body} }}"
    return wb.launch(source, grid=1, block=1, args=[[3]], device="cpu")


@pytest.mark.parametrize(
    ("headers", "body", "value"),
    [
        ("cuda.h cuda_runtime.h iostream vector algorithm time.h", "*y += sizeof(uint32_t);", 7),
        ("cmath limits type_traits", "*y = std::numeric_limits<short>::max() + std::is_same_v<int, int>;", 32768),
        ("cstdint cuda_pipeline.h", "*y += sizeof(uint64_t);", 11),
        ("stddef.h stdlib.h cuda/std/cstddef", "struct S { int a, b; }; *y = offsetof(S, b) + (RAND_MAX > 1);", 5),
        ("cuda/std/cstdint stdint.h", "*y += sizeof(int64_t);", 11),
        (
            "cub/cub.cuh",
            "__shared__ cub::BlockReduce<int, 1>::TempStorage s; *y = cub::BlockReduce<int, 1>(s).Sum(5);",
            5,
        ),
    ],
)
def test_the_headers_that_courses_include(headers, body, value):
    run = launch("\n".join(f"#include <{name}>" for name in headers.split()), body)
    assert run.ok, run
    assert run.arrays[0].tolist() == [value]


@pytest.mark.parametrize(
    ("head", "body", "words"),
    [
        ("", "*y = FLT_MAX > 1;", "Add #include <cfloat>"),
        ("", "*y = __shfl_down(*y, 1);", "need __shfl_down_sync"),
        ("", "*y = std::max(*y, 1);", "call max without std::"),
        ("", "__shared__ int s[*y]; *y = s[0];", "extern __shared__"),
        ("", "__shared__ int s[128][128]; s[*y][1] = 1; *y = s[1][y[1]];", "65,536 bytes of __shared__ memory"),
        ("int twice(int a) { return 2 * a; }", "*y = twice(*y);", "Mark it __device__"),
        ("int size = 4;", "*y = size;", "pass it as an argument"),
        ("#include <torch/extension.h>", "*y = torch::kCUDA;", "remove the #include"),
    ],
)
def test_a_common_compile_error_says_how_to_mend_it(head, body, words):
    finding = launch(head, body).findings[0]
    assert (finding.kind, finding.line) == ("compile", 1 if head else 2)
    assert words in finding.message


def test_a_matrix_is_not_a_table_of_pointers():
    source = "__global__ void k(float** rows) { rows[0] = nullptr; }"
    run = wb.launch(source, grid=1, block=1, args=[np.ones((4, 4), "f4")], device="cpu")
    assert errors(run) == [("argument", None)]
    assert "row pointers" in run.findings[0].message
    assert wb.launch(source, grid=1, block=1, args=[wb.empty(1, "uint64")], device="cpu").arrays[0].tolist() == [0]
