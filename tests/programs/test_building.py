import importlib.util
import sys

import pytest

import workbench as wb

pytestmark = pytest.mark.slow


def run_text(source, **settings):
    return wb.execute(source=source, **{"device": "cpu", "quiet": True, **settings})


def placed(run):
    return [(each.kind, each.line) for each in run.findings]


def test_several_files_share_a_header_and_a_macro(tmp_path, device):
    folder = tmp_path / "José 李"
    (folder / "inc").mkdir(parents=True)
    files = {
        "inc/scale.h": "#include <strings.h>\nvoid scale(int* x);\ninline int host_only() { return ffs(8); }\n",
        "scale.cu": '#include "scale.h"\n__global__ void k(int* x) { x[threadIdx.x] *= BY; }\n'
        "void scale(int* x) { k<<<1, 2>>>(x); }\n",
        "plain.c": "int from_c(void) { return 40; }\n",
        "main.cpp": '#include <cuda_runtime.h>\n#include <cstdio>\n#include "scale.h"\nextern "C" int from_c();\n'
        "int main() "
        "{ int h[2] = {1, 2}, *d; cudaMalloc(&d, 8); cudaMemcpy(d, h, 8, cudaMemcpyHostToDevice); scale(d);\n"
        'cudaMemcpy(h, d, 8, cudaMemcpyDeviceToHost); cudaFree(d); printf("%d %d", h[1], from_c() + host_only()); }',
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    sources = [folder / name for name in files if "/" not in name]
    run = wb.execute(*sources, defines={"BY": 7}, include_dirs=folder / "inc", device=device, quiet=True)
    assert (run.stdout, run.findings) == ("14 44", [])


def test_arguments_input_files_and_the_exit_status(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    source = r"""#include <iostream>
    #include <fstream>
    int main(int argc, char** argv) {
      int n; std::cin >> n;
      std::ofstream("out.txt") << argv[2];
      std::cout << argc << " " << n; std::cerr << "done";
      return 3;
    }"""
    run = run_text(source, args=[1, "a b; $HOME"], stdin="12\n", quiet=False)
    assert (run.stdout, run.stderr, run.exit_code, run.ok) == ("3 12", "done", 3, False)
    assert capsys.readouterr() == ("3 12", "done")
    assert (tmp_path / "out.txt").read_text() == "a b; $HOME"


def test_a_fault_in_a_header_s_kernel_is_placed_in_the_header(tmp_path):
    (tmp_path / "k.cuh").write_text("\n\n__global__ void k(int* x) {\n  x[1 << 28] = 1;\n}\n")
    (tmp_path / "main.cu").write_text('#include "k.cuh"\nint main() { int* x; cudaMalloc(&x, 4); k<<<1, 1>>>(x); }')
    (finding,) = wb.execute(tmp_path / "main.cu", device="cpu", quiet=True).findings
    assert (finding.file, finding.line) == (str(tmp_path / "k.cuh"), 4)
    assert "The launch is on line 2 of main.cu." in finding.message


@pytest.mark.parametrize(
    ("source", "kind", "line", "words"),
    [
        ("__global__ void k() {}\nint main() {\n  int n = 3\n  return n;\n}", "compile", 4, "expected"),
        ("__global__ void k() {\n  missing = 1;\n}\nint main() { k<<<1, 1>>>(); }", "compile", 2, "missing"),
        ("__global__ void k() {}\nint main() {\n  k();\n}", "compile", 3, "k<<<grid, block>>>"),
        ("__global__ void k() {}", "compile", None, "no main()"),
        ("void elsewhere();\nint main() { elsewhere(); }", "compile", 1, "defined in none of the files"),
        ('\n#include "mine.h"\nint main() {}', "compile", 2, "There is no header mine.h"),
        ("#include <cudnn.h>\nint main() {\n  cudnnHandle_t h; cudnnCreate(&h); }", "unsupported", 3, "cudnnCreate"),
        ("#include <cuda.h>\nint main() {\n  cuInit(0); cuInit(0);\n}", "unsupported", 3, "cuInit"),
        ("#include <cublas_v2.h>\nint main() {\n  cublasSger(0, 1, 2);\n}", "unsupported", 3, "cublasSger"),
        ("__global__ void k() {\n  k<<<1, 1>>>();\n}\nint main() {}", "unsupported", 2, "from device code"),
    ],
)
def test_what_cannot_run_gets_one_finding_that_names_the_cause(source, kind, line, words):
    run = run_text(source)
    assert (placed(run), run.exit_code) == ([(kind, line)], None)
    assert words in run.findings[0].message


def test_managed_memory_is_seen_by_both_sides_and_a_read_before_waiting_is_found():
    source = r"""__managed__ int total;
    __global__ void add(int* x) { x[threadIdx.x] += 1; atomicAdd(&total, x[threadIdx.x]); }
    int main() {
      int* x; cudaMallocManaged(&x, 8); x[0] = 5; x[1] = 6;
      add<<<1, 2>>>(x); WAIT;
      printf("%d %d", x[1], total);
      cudaFree(x);
    }"""
    run = run_text(source, defines={"WAIT": "cudaDeviceSynchronize()"})
    assert (run.stdout, run.findings) == ("7 13", [])
    assert placed(run_text(source, defines={"WAIT": ""})) == [("race", 6)]


def test_a_leak_is_a_warning_at_its_allocation():
    run = run_text("int main() {\n  float* rows;\n  for (int i = 0; i < 3; ++i) cudaMalloc(&rows, 100);\n}")
    assert (placed(run), run.ok) == ([("leak", 3)], True)
    assert "rows is never freed: 300 bytes, in 3 allocations" in run.findings[0].message


def test_a_timing_loop_is_emulated_once_and_its_times_are_called_estimates():
    source = r"""__global__ void fill(float* x) { x[blockIdx.x * 256 + threadIdx.x] = 1; }
    int main() {
      float *x, ms; cudaEvent_t a, b; cudaMalloc(&x, 4096); cudaEventCreate(&a); cudaEventCreate(&b);
      cudaEventRecord(a);
      for (int i = 0; i < 20; ++i) fill<<<4, 256>>>(x);
      cudaEventRecord(b); cudaEventSynchronize(b); cudaEventElapsedTime(&ms, a, b); cudaFree(x);
    }"""
    run = run_text(source)
    assert [each.is_repeat for each in run.launches] == [False] + [True] * 19
    assert "estimates" in run.notes[0]
    assert run.launches[0].us == pytest.approx(wb.estimate(run.launches[0].run).us, rel=0.05)
    assert wb.plots.coalescing(run.launches[-1].run).axes


def test_copies_on_two_streams_overlap_only_in_opposite_directions():
    source = """#include <stdio.h>
    int main() {
      const int N = 1 << 26; char *host, *card; cudaStream_t s[2]; cudaEvent_t a, b; float ms;
      cudaMallocHost(&host, 2 * N); cudaMalloc(&card, 2 * N); cudaMemset(card, 0, 2 * N);
      cudaStreamCreate(s); cudaStreamCreate(s + 1); cudaEventCreate(&a); cudaEventCreate(&b);
      for (int opposite = 0; opposite < 2; ++opposite) {
        cudaEventRecord(a);
        cudaMemcpyAsync(card, host, N, cudaMemcpyDefault, s[0]);
        cudaMemcpyAsync((opposite ? host : card) + N, (opposite ? card : host) + N, N, cudaMemcpyDefault, s[1]);
        cudaEventRecord(b); cudaEventSynchronize(b); cudaEventElapsedTime(&ms, a, b); printf("%f ", ms);
      }
    }"""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("workbench.programs.session.streams._LEAST_HOST_US", 1e12)  # so that no real time counts
        same, opposite = map(float, run_text(source).stdout.split())
    assert same == pytest.approx(2 * opposite, rel=0.05)


def test_a_launch_that_would_take_hours_says_what_to_shrink():
    source = """__global__ void spin(float* x) { float v = *x; for (int i = 200; i--;) v *= v + i; if (!v) *x = 1; }
    int main() { float* x; cudaMalloc(&x, 4); cudaMemset(x, 1, 4); spin<<<1 << 24, 1024>>>(x); }"""
    run = run_text(source)
    assert (placed(run), run.exit_code) == ([("timeout", 2)], None)
    assert "Shrink the sizes" in run.findings[0].message


@pytest.mark.skipif(not importlib.util.find_spec("ziglang"), reason="needs the extra [programs]")
@pytest.mark.timeout(900)
def test_the_compiler_from_the_wheel_builds_a_program_and_places_its_crash(monkeypatch):
    monkeypatch.setenv("CXX", f"{sys.executable} -m ziglang c++")
    source = r"""#include <iostream>
    template <class T> __global__ void set(T* x) { *x = 6; }
    int main() {
      int h, *d; cudaMalloc(&d, 4); set<<<1, 1>>>(d); cudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost);
      std::cout << h << std::endl;
      return *d;
    }"""
    run = run_text(source)
    assert (run.stdout, placed(run)) == ("6\n", [("out-of-bounds", 6)])


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"source": None}, "Give one PyCUDA script"),
        ({"args": "1 2"}, "args a list"),
        ({"timeout": 0}, "positive number"),
        ({"defines": {"a b": 1}}, "cannot be a macro"),
        ({"options": ["-fplugin=x.so"]}, "not an option"),
        ({"include_dirs": "nowhere"}, "does not exist"),
    ],
)
def test_bad_arguments_are_refused_by_name(given, words):
    with pytest.raises(ValueError, match=words):
        wb.execute(**{"source": "int main() {}", **given})


def test_event_times_follow_a_launch_s_arguments():
    source = r"""__global__ void k(float* x, int n) { float v = 0; while (n--) v = v * v + 0.1f; *x = v; }
    int main() {
      float *x, ms; cudaEvent_t a, b; cudaMalloc(&x, 4); cudaEventCreate(&a); cudaEventCreate(&b);
      for (int n = 1; n <= 10000; n *= 10) k<<<1, 1>>>(x, n);
    }"""
    times = [each.us for each in run_text(source).launches]
    assert times[-1] > 3 * times[-2] > 3 * times[0]
