import workbench as wb

source = """
__global__ void saxpy(float a, const float* x, const float* y, float* z, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) z[i] = a * x[i] + y[i];
}"""
saxpy = wb.Operation(
    "saxpy",
    sizes={"n": 1000},
    inputs={"a": (), "x": "n", "y": "n"},
    outputs={"z": "n"},
    reference=lambda a, x, y: a * x + y,
    variants=[wb.Variant("plain", source, lambda n: wb.Launch(threads=n, block=256))],
)
assert wb.run(saxpy, n=785).ok
assert wb.panel(saxpy).run().wait().ok
assert all(run.ok for run in wb.sweep(saxpy, n=[1, 255, 257]).runs.values())

source = """
#include "common/block_reduce.cuh"
__global__ void fold(const float* x, float* result, int n) {
  float sum = 0.0f;
  for (int i = blockIdx.x * BLOCK_SIZE + threadIdx.x; i < n; i += gridDim.x * BLOCK_SIZE) sum += x[i];
  sum = block_reduce(sum, 0.0f, Add());
  if (threadIdx.x == 0) result[blockIdx.x] = sum;
}"""


def twice(block_size):
    partials = wb.empty(16)
    return [
        wb.Launch(grid=16, block=block_size, args={"result": partials}),
        wb.Launch(grid=1, block=block_size, args={"x": partials, "n": 16}),
    ]


my_sum = wb.operations["sum"].with_variants(wb.Variant("twice", source, twice))
assert wb.compare(my_sum, ["packed", "twice"], n=5003).runs["twice"].ok
