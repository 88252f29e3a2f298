"""The PyTorch export. Its CUDA half runs on the emulator anywhere; building all of it needs a PyTorch with CUDA."""

import ast
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from ml_dtypes import bfloat16

import workbench as wb

MIXED = """#include <cuda_bf16.h>
struct Mix { char tag; double scale; };
namespace ops {
template <class T> __global__ void k(bool on, Mix mix, const T* x, T* y, float grid, int lambda) {
  extern __shared__ float staged[];
  int t = threadIdx.x;
  staged[t] = on * mix.tag * mix.scale * float(x[t]);
  __syncthreads();
  y[t] = staged[3 - t] * FACTOR + grid + lambda;
}
}"""
MAIN = """
#include <cstdio>
int main() {
  __nv_bfloat16* x;
  cudaMallocManaged(&x, 16);
  for (int i = 0; i < 4; ++i) x[i] = __float2bfloat16(i + 1);
  __nv_bfloat16* y = x + 4;
  bool on = true;
  Mix mix{4, 0.5};
  float grid = 10;
  int lambda = 20;
  void* args[] = {&on, &mix, &x, &y, &grid, &lambda};
  if (launch_k(1, 4, args, 16, nullptr) || cudaDeviceSynchronize()) return 1;
  for (int i = 0; i < 4; ++i) printf("%g ", __bfloat162float(y[i]));
  return cudaFree(x);
}"""
REFUSALS = """
import torch
from mixed import extension
x = torch.zeros(4, 4, dtype=torch.bfloat16)
for wrong in (x.float(), x.T, x):
    try:
        extension.k(True, bytes(16), wrong, x, 1.0, 2, grid=(1, 1, 1), block=(4, 1, 1))
    except RuntimeError as error:
        print(error)
"""


@pytest.fixture
def mixed(tmp_path):
    mix = np.zeros((), np.dtype([("tag", "i1"), ("scale", "f8")], align=True))
    mix["tag"], mix["scale"] = 4, 0.5
    args = [True, mix, wb.view(np.arange(40).astype(bfloat16), 1), wb.empty(4, bfloat16), 10.0, 20]
    run = wb.launch(MIXED, "ops::k<__nv_bfloat16>", grid=1, block=4, shared=16, args=args, defines={"FACTOR": 3})
    assert run.arrays[3].tolist() == [54, 48, 42, 36]
    run.export(tmp_path / "mixed.py", to="torch")
    return tmp_path / "mixed.py"


def text_named(name, path):
    assignments = (each for each in ast.parse(path.read_text()).body if isinstance(each, ast.Assign))
    return next(each.value.value for each in assignments if each.targets[0].id == name)


def calls_in(path):
    return [line.strip() for line in path.read_text().splitlines() if line.strip().startswith("extension.")]


def test_each_kind_of_argument_has_its_type_and_its_value(mixed):
    declared = "bool on, std::string mix, at::Tensor x, at::Tensor y, float grid_, int32_t lambda_, Sizes grid"
    assert declared in text_named("BINDING", mixed)
    assert 'address(x, "x", at::kBFloat16)' in text_named("BINDING", mixed)
    (call,) = calls_in(mixed)
    assert call.endswith('e03f"), x.flatten()[1:], y, 10.0, 20, grid=(1, 1, 1), block=(4, 1, 1), shared=16)')
    assert np.load(mixed.with_suffix(".npz"))["x"].view(bfloat16).tolist() == list(range(40))
    assert "import workbench" not in mixed.read_text()


def test_a_job_of_several_kernels_gets_a_function_for_each(tmp_path):
    wb.run("spmv", "balanced", rows=5, cols=5, nonzeros=9).export(path := tmp_path / "sparse op.py", to="torch")
    assert [each.partition("(")[0] for each in calls_in(path)] == ["extension.clear", "extension.spmv"]
    assert text_named("BINDING", path).count("module.def(") == 2
    assert "'workbench_sparse_op'" in path.read_text()


def test_what_cannot_be_exported_is_refused_and_writes_nothing(tmp_path):
    run = wb.launch("__constant__ float c[1]; __global__ void k() {}", grid=1, block=1, symbols={"c": [1]})
    for to, words in {"torch": "symbols=", "jax": 'to must be "pycuda" or "torch"'}.items():
        with pytest.raises(ValueError, match=words):
            run.export(tmp_path / "op.py", to=to)
    assert not (tmp_path / "op.py").exists()


@pytest.mark.slow
def test_its_cuda_half_launches_the_kernel(mixed):
    program = wb.execute(source=text_named("SOURCE", mixed) + MAIN, quiet=True)
    assert (program.ok, program.stdout) == (True, "54 48 42 36 "), program


@pytest.mark.slow
@pytest.mark.skipif(not (find_spec("torch") and shutil.which("nvcc") and shutil.which("ninja")), reason="needs PyTorch")
def test_pytorch_builds_it_and_it_refuses_the_wrong_tensors(mixed):
    environment = os.environ | {"TORCH_EXTENSIONS_DIR": str(mixed.parent / "built")}
    if wb.device() == "cpu":
        environment["TORCH_CUDA_ARCH_LIST"] = "8.0"

    def python(*words):
        done = subprocess.run(
            [sys.executable, *words], cwd=mixed.parent, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    if python("-c", "import torch; print(torch.version.cuda)").strip() == "None":
        pytest.skip("needs a PyTorch with CUDA")
    said = python("-c", REFUSALS)
    for words in ("x must hold BFloat16, not Float", "x must be contiguous", "x must be on a GPU"):
        assert words in said
    if wb.device() == "gpu":
        assert "y = tensor([54., 48., 42., 36.]" in python("mixed.py")
