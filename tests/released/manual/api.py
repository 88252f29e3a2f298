import workbench as wb

run = wb.run("linear", "packed", batch=16, inputs=785, outputs=168, pack_size=4)
assert run.findings[0].kind == "misaligned"

results = wb.sweep("linear", "packed", batch=1, outputs=8, inputs=range(784, 789))
assert [row["inputs"] for row in results.rows if row["status"] == "passed"] == [784, 788]

import numpy as np

source = "__global__ void twice(const float* x, float* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }"
run = wb.launch(source, grid=1, block=4, args=[[1, 2, 3, 4], wb.empty(4)], reference=lambda x: 2 * x)
assert run.ok and run.arrays[1].tolist() == [2, 4, 6, 8]
