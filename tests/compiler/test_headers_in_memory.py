"""A folder whose name is not ASCII makes NVRTC take every header from memory, on any system."""

import pytest

import workbench as wb
from workbench.compiler.locations import files_in
from workbench.core.job import Program

Nvrtc = pytest.importorskip("workbench.compiler.nvrtc", reason="needs NVRTC").Nvrtc


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "José 李" / "parts").mkdir(parents=True)
    return folder.parent


def write(folder, files):
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())


def test_headers_are_found_as_on_disk(folder):
    files = {
        "top.h": '#pragma once\r\n#include "parts/größe.h"\r\n#include "value.h"\r\n',
        "value.h": "#pragma once\nconstexpr int outer = 1;",
        "parts/größe.h": '#include "value.h"\n#include "../value.h"\n#if __has_include("absent.h")\n#error\n#endif',
        "parts/value.h": '#if __has_include("größe.h")\nconstexpr int inner = 20;\n#endif\n',
        "by_macro.h": '#include "top.h"\n__device__ int third() { return 300; }\n',
    }
    write(folder, files)
    source = """#include <top.h>
    #define HEADER "by_macro.h"
    #include HEADER
    #include <cuda_fp16.h>
    #define PACK_SIZE 4
    #include "common/pack.cuh"
    __global__ void k(float* x) { x[0] = __half2float(__int2half_rn(outer + inner + third())); }"""
    run = wb.launch(source, grid=1, block=1, args=[wb.empty(1)], include_dirs=folder, device="cpu")
    assert (run.findings, run.arrays[0].tolist()) == ([], [321])


def test_an_error_names_its_header_and_both_lines(folder):
    write(folder, {"größe.h": "\n\n__device__ int f() { return nothing; }\n"})
    source = '\n#include "größe.h"\n__global__ void k(int* x) { *x = f(); }'
    log = Nvrtc().compile(Program(source, include_folders=(folder,)), "compute_80", []).log
    assert f'{folder / "größe.h"}(3): error: identifier "nothing"' in log


def test_a_missing_header_is_an_error_at_its_line(folder):
    run = wb.launch('\n#include "absent.h"\n__global__ void k() {}', grid=1, block=1, include_dirs=folder, device="cpu")
    assert (run.findings[0].line, "absent.h" in run.findings[0].message) == (2, True)


def test_the_code_says_which_files_it_came_from(folder):
    write(folder, {"store.h": "__device__ void store(int* x) { *x = 1; }\n"})
    program = Program('#include "store.h"\n__global__ void k(int* x) { store(x); }', include_folders=(folder,))
    assert str(folder / "store.h") in files_in(Nvrtc().compile(program, "compute_80", []).ptx).values()


@pytest.mark.slow
@pytest.mark.parametrize("header", ["cooperative_groups.h", "cub/cub.cuh", "curand_kernel.h", "cuda/pipeline"])
def test_nvidias_larger_libraries_compile(folder, header):
    program = Program(f"#include <{header}>\n__global__ void k() {{}}", include_folders=(folder,))
    assert (compiled := Nvrtc().compile(program, "compute_80", [])).succeeded, compiled.log
