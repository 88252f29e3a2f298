import pytest

import workbench as wb

pytestmark = pytest.mark.slow

KERNEL = "__global__ void k(int* x) { x[threadIdx.x] = 1; }\n"


def run_text(source, **settings):
    return wb.execute(source=source, device="cpu", quiet=True, **settings)


def assert_errors(run, *expected):
    errors = sorted((each for each in run.findings if each.severity == "error"), key=lambda each: each.line)
    assert [(each.kind, each.line) for each in errors] == [(kind, line) for kind, line, _ in expected]
    for finding, (*_, words) in zip(errors, expected, strict=True):
        assert words in finding.message


def test_correct_host_code_that_looks_like_a_mistake_raises_no_alarm():
    run = run_text(r"""struct Owner { int* p = new int[16](); long n = 16; operator int*() { return p; } };
    struct Point { int x; __device__ Point() {} };
    __constant__ Point points[2];
    __host__ __device__ int cells(int blockDim, const dim3& gridDim) { return blockDim * gridDim.x; }
    __global__ void k(int* x) { x[threadIdx.x] = points[1].x; }
    int main() {
      int *d, device, given[] = {3, 4}; Owner h; cudaDeviceProp wanted = {};
      cudaMalloc(&d, 64); cudaMemcpyToSymbol(points, given, 8); k<<<1, 16>>>(d);
      cudaMemcpy(h, d, 64, cudaMemcpyDeviceToHost); cudaFree(d); cudaChooseDevice(&device, &wanted);
      printf("%d %d %d %u", h[15], cells(2, dim3(3)), device, umin(-1, 5));
    }""")
    assert (run.stdout, run.findings) == ("4 6 0 5", [])


def test_a_wrong_pointer_in_a_call_is_named_for_what_it_is():
    run = run_text(r"""__constant__ int table[10];
    int main(int count, char**) { int h[10], own[9 + count], *d, *p = h, *unset = 0; cudaMalloc(&d, 80);
      cudaMemcpy(h, &d, 40, cudaMemcpyDeviceToHost);
      cudaMemcpy(&p, d, 40, cudaMemcpyDeviceToHost);
      cudaMemcpy(table, h, 40, cudaMemcpyHostToDevice);
      cudaMemcpy(own, h, 40, cudaMemcpyHostToDevice);
      cudaMemcpy(d, own, 80, cudaMemcpyHostToDevice);
      bool ok = count && cudaFree(&d) == cudaSuccess;
      printf("%d", cudaMalloc((void**)unset, 4));
    }""")
    assert run.stdout == "1"
    assert_errors(
        run,
        ("argument", 3, "d is a pointer already: drop the &"),
        ("out-of-bounds", 4, "p is a pointer already"),
        ("argument", 5, "table with cudaMemcpyToSymbol"),
        ("argument", 6, "destination needs a pointer from cudaMalloc"),
        ("out-of-bounds", 7, "a host array that has 40"),
        ("argument", 8, "d is a pointer already"),
        ("argument", 9, "&pointer"),
    )


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ("cudaMalloc(&d, 4); free(d);", "crash", "Only cudaFree can"),
        ("cudaMallocHost(&d, 4); delete[] d;", "crash", "Only cudaFreeHost can"),
        ("d = new int; delete d; delete d;", "crash", "freed before"),
        ("return twice(1);", "compile", "Host code calls twice"),
        ("k<<<1, 4>>(d);", "compile", "three brackets"),
        ("k<<<4>>>(d);", "compile", "two sizes"),
        ("return threadIdx.x;", "compile", "threadIdx exists only in device code"),
    ],
)
def test_a_beginner_s_mistake_is_named_at_its_line(body, kind, words):
    run = run_text(f"{KERNEL}__device__ int twice(int x) {{ return 2 * x; }}\nint main() {{ int* d;\n{body}\n}}")
    assert_errors(run, (kind, 4, words))


@pytest.mark.parametrize(
    ("launch", "words"),
    [("k<<<1, 1>>>(table)", "cudaGetSymbolAddress"), ("by<<<1, 1>>>({1, h})", "rows holds a pointer into host memory")],
)
def test_a_host_address_that_reaches_a_kernel_unseen_is_blamed_on_the_launch(launch, words):
    run = run_text(
        "__device__ int table[4]; struct Rows { int n, *x; }; __global__ void by(Rows rows) { *rows.x = 1; } "
        f"{KERNEL}int main() {{ int h[4]; {launch}; }}"
    )
    assert_errors(run, ("out-of-bounds", 1, "writes 4 bytes"), ("out-of-bounds", 2, words))


def test_a_built_in_that_a_header_declares_is_still_the_device_s_alone():
    run = run_text(f"#include <device_launch_parameters.h>\n{KERNEL}int main() {{\nreturn threadIdx.x;\n}}")
    assert_errors(run, ("compile", 4, "threadIdx exists only in device code"))


def test_cublas_copies_and_measures_vectors():
    run = run_text(r"""#include <cublas_v2.h>
    int main() {
      float h[] = {2, 9, -7, 9, 1, 9}, *x, *y, sum; int most, least; cublasHandle_t blas; cublasCreate(&blas);
      cudaMalloc(&x, 24); cudaMalloc(&y, 12); cublasSetVector(6, 4, h, 1, x, 1); cublasScopy(blas, 3, x, 2, y, 1);
      cublasSasum(blas, 3, y, 1, &sum); cublasIsamax(blas, 3, y, 1, &most); cublasIsamin(blas, 3, y, 1, &least);
      printf("%g %d %d", sum, most, least); cudaFree(x); cudaFree(y);
    }""")
    assert (run.stdout, run.findings) == ("10 2 3", [])


def test_thrust_takes_a_stream():
    run = run_text(r"""#include <thrust/device_vector.h>
    #include <thrust/sort.h>
    #include <thrust/system/cuda/execution_policy.h>
    __global__ void k(int* x) { x[threadIdx.x] = 9 - threadIdx.x; }
    int main() {
      thrust::device_vector<int> v(4); cudaStream_t s; cudaStreamCreate(&s);
      k<<<1, 4, 0, s>>>(v.data().get()); thrust::sort(thrust::cuda::par.on(s), v.begin(), v.end());
      printf("%d", int(v[0]));
    }""")
    assert (run.stdout, run.findings) == ("6", [])


@pytest.mark.parametrize(("options", "printed"), [(["-ccbin", "g++"], "1"), (["--fmad=false"], "0")])
def test_nvcc_s_options_for_rounding_take_effect(options, printed):
    source = r"""__global__ void k(float x, float y) { printf("%d", x * x + y != 0); }
    int main() { k<<<1, 1>>>(1 + 0x1p-13f, -1 - 0x1p-12f); cudaDeviceSynchronize(); }"""
    assert run_text(source, options=options).stdout == printed
