"""Source as people bring it gives the result of a clean file, or one message with the cause and the line."""

import json
import os
import subprocess
import sys

import pytest
from support import errors, line_of, source_of

import workbench as wb
from workbench.cli.main import main
from workbench.compiler.front_end import front_end

CLEAN = """__global__ void scale(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = x[i] * 2 - 1;
  if (i == 0) printf("%c−é\\n", 'k');
}
"""
HEADERS = "stdio.h stdlib.h cuda_runtime.h cmath iostream vector device_launch_parameters.h cuda_runtime_api.h"
INCLUDES = "".join(f"#include <{name}>\n" for name in HEADERS.split())
PROGRAM = f"""{INCLUDES}#include <map>
#include <thrust/device_vector.h>
#include <helper_cuda.h>
using namespace std;
using namespace std::chrono;
using std::cout;
#define CHECK(call) do {{ cudaError_t e = (call); \\
  if (e != cudaSuccess) {{ fprintf(stderr, "}} %s", cudaGetErrorString(e)); exit(1); }} }} while (0)

constexpr int half(int n) {{ return n / 2; }}
const int TWO = half(4); float scratch[TWO];
const unsigned UNUSED = 0xFFFF'FFFF;
static float table[2] = {{1, 2}}, *d_x;
void fill(std::vector<float>& values);

struct Timer {{
  cudaEvent_t start;
  std::string name;
  Timer() : start{{}}, name{{"{{"}} {{ cudaEventCreate(&start); }}
}};

class Offset {{
  float value;
 public:
  void show() const {{ cout << value << R"(}}
    )"; }}
  __device__ Offset() : value(1) {{}}
  __device__ float from(float x) const {{ return x - value; }}
}};

inline int blocks_for(int n) {{ return (n + 255) / 256; }}
__host__ __device__ float doubled(float x) {{ return TWO * x; }}
namespace tools {{
template <class T> void show(const std::vector<T>& v) {{ for (auto e : v) cout << e; }}
}}

{CLEAN.replace("x[i] * 2 - 1", "Offset().from(doubled(x[i]))")}
extern "C" void launch(float* x, int n) {{ scale<<<blocks_for(n), 256>>>(x, n); }}

int main(int argc, char** argv)
{{
#ifdef VERBOSE
  for (int i = 0; i < argc; ++i) {{
#else
  for (std::size_t i = 0; i < 1; ++i) {{
#endif
#pragma unroll
    while (false) cout << "The __global__ function took (ms)";
  }}
  std::vector<float> x(1'000, 1.0f);
  CHECK(cudaMalloc(&d_x, 4000));
  scale<<<dim3(4), 256>>>(d_x, 1000);
  return 0;
}}
"""
SOURCES = {
    "clean": CLEAN,
    "marked, with CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "comments in any script": "// Умножить, 倍にする, ضرب 🙂 “don’t”\n/* \u2028 \u00a0 */" + CLEAN,
    "from a slide": CLEAN.replace("  ", "\u00a0\u2003")
    .replace(" - ", " − ")
    .replace('"%', "“%")
    .replace('n",', "n”,")
    .replace("'k'", "‘k’")
    .replace("blockDim", "block\u200bDim"),
    "extern C": f'extern "C" {CLEAN}',
    "an extern C block": f'extern "C" {{\n{CLEAN}}}',
    "a namespace": f"namespace outer {{ namespace inner {{\n{CLEAN}}} }}",
    "the usual includes": INCLUDES + CLEAN,
    "headers that nothing needs": "#include <bits/stdc++.h>\n#include <windows.h>\n" + CLEAN,
    "a qualifier in a macro, and a lambda in main": "#define KERNEL __global__\n"
    + CLEAN.replace("__global__", "KERNEL")
    + "int main() { auto f = [] __device__() {}; cudaFree(0); }",
    "a whole program": PROGRAM,
}


def launched(source, device, kernel=None, **options):
    return wb.launch(source, kernel, grid=1, block=32, args=[[1, 2, 3], 3], device=device, **options)


def assert_as_clean(run):
    assert (run.status, run.findings) == ("passed", []), run
    assert (run.arrays[0].tolist(), run.stdout) == ([1, 3, 5], "k−é\n")


@pytest.mark.parametrize("name", SOURCES)
def test_it_runs_as_a_clean_file_does(device, name):
    assert_as_clean(launched(SOURCES[name], device))


def test_a_template_among_several_kernels(device):
    generic = "template <class T>\n" + CLEAN.replace("float", "T")
    source = f"{generic}__global__ void other() {{}}\nint main() {{ scale<double><<<1, 1>>>(0, 0); }}"
    assert_as_clean(launched(source, device, "scale<float>"))
    assert "Its kernels are" in launched(CLEAN + "__global__ void other() {}", device).findings[0].message


def test_a_macro_may_share_a_name_with_something_in_cudas_headers(device):
    assert_as_clean(launched(CLEAN.replace("2 - 1", "T - U"), device, defines={"T": 2, "U": 1}))
    assert errors(launched(CLEAN.replace("2 - 1", "T -"), device, defines={"T": 2})) == [("compile", 3)]


@pytest.mark.parametrize(
    ("old", "new", "kind", "words"),
    [
        ("if (i < n) x[i]", "if (i < 9) x[i]", "out-of-bounds", "x[3]"),
        ("int i = blockIdx.x", "int i = blockidx.x", "compile", "blockidx"),
        ("__host__ __device__ float doubled", "float doubled", "compile", "Mark it __device__"),
        ("const int TWO", "int TWO", "compile", "host variable"),
        ("__device__ Offset()", "inline Offset()", "compile", "Mark it __device__"),
        (
            "__host__ __device__ float doubled",
            "__device__ int doubled(int) { return 0; }\nfloat doubled",
            "compile",
            "Mark",
        ),
        ("inline int blocks_for(int n) {", "inline int blocks_for(int n) {{", "compile", "is never closed"),
        ("__device__ float from", "float from", "compile", "Mark it __device__"),
        ("TWO * x", "TWO × x", "compile", "× (U+00D7, multiplication sign)"),
    ],
)
def test_a_fault_in_a_whole_program_keeps_its_line(device, old, new, kind, words):
    if "doubled(int)" in new and front_end().name == "clang":
        pytest.skip("clang calls the device's overload, where NVRTC rejects the host's better one")
    source = PROGRAM.replace(old, new)
    finding = launched(source, device).findings[0]
    assert (finding.kind, finding.line) == (kind, line_of(source, new.split("\n")[-1])), finding
    assert words in finding.message


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("// add\n__kernel void add(__global float* x) { x[get_global_id(0)] += 1; }", "This is OpenCL"),
        ("# add\nimport numpy as np\nx = np.ones(3)", "This is Python"),
        ("\n@cuda.jit\ndef add(x):\n    x[cuda.grid(1)] += 1", "This is Python"),
        (f'\nmodule = SourceModule("""\n{CLEAN}""")', "This is Python"),
        (f"\n```cuda\n{CLEAN}```", "Markdown"),
        (f"\n%%writefile add.cu\n{CLEAN}", "magic"),
        ("\n" + CLEAN.replace("__", "_"), "two underscores"),
    ],
)
def test_another_language_is_named(device, source, words):
    (finding,) = launched(source, device).findings
    assert (finding.kind, finding.line, words in finding.message) == ("compile", 2, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_any_editor(device, tmp_path, encoding):
    path = tmp_path / "mine.cu"
    path.write_text("// Größe “n”\n" + source_of("naive").replace("sum + b", "sum\u00a0+ b"), encoding, newline="\r\n")
    assert main(["run", "linear", "outputs=2*3", "--variant=naive", "--source", str(path), "--device", device]) == 0


def test_an_ascii_locale_and_a_folder_with_a_space_and_an_accent(device, tmp_path):
    (folder := tmp_path / "mes études, 2").mkdir()
    (folder / "bias é.h").write_text("// é\n#define BIAS b[output]\n", "utf-8")
    (folder / "é.cu").write_text('#include "bias é.h"\n' + source_of("naive").replace("b[output]", "BIAS"), "utf-8")
    places = {name: str(folder) for name in ("WORKBENCH_CACHE", "WORKBENCH_DATA", "TMPDIR")}
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = ["run", "linear", "outputs=3", "--variant=naive", "--source", "é.cu", "--device", device, "--json"]
    done = subprocess.run(
        [sys.executable, "-m", "workbench", *command], cwd=folder, env=os.environ | places | locale, capture_output=True
    )
    assert done.returncode == 0, (done.stdout, done.stderr)
    assert json.loads(done.stdout)["status"] == "passed"
