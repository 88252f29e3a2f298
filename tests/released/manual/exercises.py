import workbench as wb

answer = """
__global__ void vector_add(const float* a, const float* b, float* c, int n) {
  if (blockIdx.x == 0 && threadIdx.x == 0)
    for (int i = 0; i < n; ++i) c[i] = a[i] + b[i];
}"""
assert wb.check("vector_add", answer, at_least=0.5) < 1

import workbench as wb

EXERCISE = wb.Exercise(
    "Square a vector",
    "Set `y[i] = x[i] * x[i]`. There are 128 threads a block, and a thread for each element.",
    hints=["The last block has threads to spare."],
    sizes={"n": 2000},
    inputs={"x": "n"},
    outputs={"y": "n"},
    reference=lambda x: x * x,
    launch=lambda n: wb.Launch(threads=n, block=128),
    shapes=[{"n": 1}, {"n": range(129, 256)}],
    limits={"excess_load_sectors": 0.5},
)
