import numpy as np
from support import SMALL, errors, line_of, source_of

import workbench as wb
from workbench.compiler.kernel import compile_kernel
from workbench.compiler.listing import sass_listing
from workbench.core.job import Program


def test_the_785_crash_is_placed():
    run = wb.run("linear", "packed", device="cpu", **SMALL | {"inputs": 785})
    assert errors(run) == [("misaligned", line_of(source_of("packed"), "reinterpret_cast"))]


def test_long_has_windowss_size_and_the_fixed_widths_theirs():
    source = """#include <stdint.h>
    __global__ void k(int64_t* x, long a, size_t b) { x[0] = sizeof a, x[1] = a, x[2] = b, x[3] = sizeof(intptr_t); }"""
    run = wb.launch(source, grid=1, block=1, args=[wb.empty(4, np.int64), -3, 1 << 40], device="cpu")
    assert (run.findings, run.arrays[0].tolist()) == ([], [4, -3, 1 << 40, 8])


def test_the_machine_code_has_its_lines():
    kernel = compile_kernel(Program("__global__ void k(int* x) {\n  *x = 1;\n}"), None, "sm_90")
    assert [line for line, text in sass_listing(kernel) if text.startswith("STG")] == [2]
