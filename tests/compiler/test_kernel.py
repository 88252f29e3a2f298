import io
import re
import struct
from dataclasses import replace

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile
from support import errors

import workbench as wb
from workbench.compiler import cache
from workbench.compiler.arguments import parameter_offsets
from workbench.compiler.front_end import front_end
from workbench.compiler.kernel import compile_kernel
from workbench.compiler.source.text import code_digest, declared_kernels
from workbench.core.card import H100
from workbench.core.job import Program

TWO = "__global__ void one(int* y) { *y = 1; }\nnamespace inner { __global__ void two(int* y) { *y = 2; } }"
TEMPLATE = "template <class T, int N> __global__ void fill(T* y) { *y = N; }"


def launch(source, kernel=None, device="cpu", **options):
    return wb.launch(source, kernel, grid=1, block=1, args=[wb.empty(1, "int32")], device=device, **options)


@pytest.mark.parametrize(
    ("source", "kernel", "value"),
    [
        (TWO, "one", 1),
        (TWO, "two", 2),
        (TWO, "inner::two", 2),
        (TEMPLATE, "fill<int, 7>", 7),
        ('extern "C" __global__ void __launch_bounds__(32) k(int* y) { *y = VALUE; }', None, 5),
        ("#define MAKE(name) __global__ void name(int* y) { *y = 3; }\nMAKE(made)", None, 3),
        (
            "#include <stdio.h>\n#include <cstdint>\n#include <float.h>\n"
            "__global__ void k(int32_t* y) { *y = FLT_MAX < INFINITY; }",
            None,
            1,
        ),
    ],
)
def test_the_named_kernel_runs(device, source, kernel, value):
    run = launch(source, kernel, device, defines={"VALUE": 5})
    assert run.ok, run
    assert run.arrays[0].tolist() == [value]


@pytest.mark.parametrize(
    ("source", "kernel", "words"),
    [
        (TWO, None, "Say which"),
        (TWO, "three", "one, inner::two"),
        (TEMPLATE, None, "is a template"),
        ("", None, "no kernel"),
    ],
)
def test_an_unclear_kernel_is_a_finding_that_lists_the_choices(source, kernel, words):
    run = launch(source, kernel)
    assert errors(run) == [("launch", None)]
    assert words in run.findings[0].message


def test_compile_errors_carry_the_users_line_even_after_blank_lines_move_it(device):
    source = '#include "common/pack.cuh"\n{}__global__ void k(int* y) {{\n  *y = missing;\n}}'
    for blank_lines in (0, 3):
        run = launch(source.format("\n" * blank_lines), device=device, defines={"PACK_SIZE": 4})
        assert errors(run) == [("compile", 3 + blank_lines)]
        assert '"missing" is undefined' in run.findings[0].message


def test_an_error_inside_a_header_points_at_its_include():
    run = launch('\n#include "common/pack.cuh"\n__global__ void k(int* y) {}')
    assert errors(run)[0] == ("compile", 2)
    assert run.findings[0].message.startswith("In pack.cuh")


def test_the_assemblers_errors_are_findings(device):
    source = "__global__ void k(int* y) { __shared__ volatile int s[20000]; s[*y] = 1; *y = s[3]; }"
    run = launch(source, device=device)
    assert errors(run) == [("compile", 1)]
    assert "shared" in run.findings[0].message


def test_warnings_do_not_fail_a_run(device):
    run = launch("__global__ void k(int* y) {\n int unused;\n *y = 1; }", device=device)
    assert run.ok
    assert [(each.kind, each.severity, each.line) for each in run.findings] == [("compile", "warning", 2)]


def test_signatures_resolve_typedefs_and_keep_names():
    source = """typedef float real; struct Pair { int a; double b; };
    __global__ void k(const real* __restrict__ x, float4* v, float (*rows)[4], size_t n, Pair pair, bool) {}"""
    parameters = compile_kernel(Program(source), None, "compute_80").parameters
    assert [f"{each.type_name} {each.name}" for each in parameters] == [
        "float* x", "float* v", "float* rows", "unsigned long long n", "struct pair", "bool args[5]",
    ]  # fmt: skip
    assert (parameters[4].size, parameters[4].alignment) == (16, 8)


def test_kernels_in_comments_are_not_declared():
    assert declared_kernels("// __global__ void a(int x)\n__global__ void b(map<int, int> m, int n[2]) {}") == {
        "b": ["m", "n"]
    }


def test_the_digest_ignores_comments_but_not_code():
    assert code_digest("int a; // one") == code_digest("int  a;\n/* two */") != code_digest("int b;")


@pytest.mark.parametrize("damage", [b"", b"rubbish" * 20])
def test_a_damaged_cache_entry_is_a_miss(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path))
    cache.store("key", b"code")
    assert cache.load("key") == b"code"
    (tmp_path / "compiled" / "key").write_bytes(damage)
    assert cache.load("key") is None


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([np.ones(1), 1], "y is float*, but its array is float64"),
        ([wb.empty(1)], "takes 2 arguments, not 1"),
        ([wb.empty(1), 2**31], "n is int, but 2,147,483,648 does not fit"),
        ([wb.empty(1), 1.5], "floating-point"),
        ([3, 1], "given the number 3"),
        ([wb.empty(1), np.ones(1)], "given an array"),
    ],
)
def test_arguments_are_checked_against_the_signature(device, args, words):
    run = wb.launch("__global__ void k(float* y, int n) { *y = n; }", grid=1, block=1, args=args, device=device)
    assert errors(run) == [("argument", None)]
    assert words in run.findings[0].message


@pytest.mark.parametrize(
    ("geometry", "words"),
    [
        ({"block": (5, 5, 64)}, "1,600 threads; the limit is 1024"),
        ({"block": (1, 1, 65)}, "from 1 to 64"),
        ({"grid": (1, 70000)}, "from 1 to 65535"),
        ({"grid": 0}, "x size is 0"),
        ({"block": 512}, "allows 256"),
        ({"shared": 300_000}, "300,000 bytes of shared memory"),
    ],
)
def test_a_launch_beyond_the_cards_limits_names_the_limit(device, geometry, words):
    run = wb.launch(
        "__global__ void __launch_bounds__(256) k() {}", device=device, **{"grid": 1, "block": 1} | geometry
    )
    assert errors(run) == [("launch", None)]
    assert words in run.findings[0].message


@pytest.mark.parametrize("target", ["sm_75", "sm_89", "sm_90", "sm_100", "sm_120"])
def test_widely_aligned_parameters_lie_where_the_assembler_puts_them(target):
    if not front_end().assembles:
        pytest.skip("needs NVIDIA's assembler")
    source = """template <int N> struct alignas(N) Wide { int value; };
    __global__ void k(char a, Wide<32> b, int* y, Wide<128> c, Wide<64> d) { *y = a + b.value + c.value + d.value; }"""
    kernel = compile_kernel(Program(source), "k", target)
    card = replace(H100, capability=divmod(int(target[3:]), 10))
    attributes = ELFFile(io.BytesIO(kernel.cubin)).get_section_by_name(f".nv.info.{kernel.entry}").data()
    described = re.findall(rb"\x04\x17\x0c\x00....(....)", attributes, re.DOTALL)  # a parameter's number and offset
    assert sorted(struct.unpack("<HH", each) for each in described) == list(enumerate(parameter_offsets(kernel, card)))


def test_an_instance_with_too_much_shared_memory_is_not_blamed_on_its_name():
    source = "template <int N> __global__ void k(int* y) { volatile __shared__ int s[N]; s[*y] = 1; *y = s[0]; }"
    message = launch(source, "k<13000>").findings[0].message
    assert "52,000 bytes" in message
    assert "does not name" not in message
