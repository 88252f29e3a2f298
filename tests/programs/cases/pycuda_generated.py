import numpy as np
import pycuda.autoinit
from pycuda import cumath, gpuarray
from pycuda.elementwise import ElementwiseKernel
from pycuda.reduction import ReductionKernel

x = gpuarray.arange(1000, dtype=np.float32)
y = gpuarray.zeros_like(x)
blend = ElementwiseKernel(
    "float a, const float *x, float *y",
    "y[i] = a * twice(x[i]) + 1",
    "blend",
    preamble="__device__ float twice(float v) { return 2 * v; }",
)
blend(0.25, x, y)
dot = ReductionKernel(
    np.float64, neutral="0", reduce_expr="a + b", map_expr="x[i] * y[i]", arguments="float *x, float *y"
)
print(dot(x, y).get(), gpuarray.max(y).get(), gpuarray.dot(x[:4], y[:4]).get())
y -= x / 4
y[1:3].fill(7)
print(y[:4], (-y * y).dtype, (x > 997).get()[-3:], cumath.sqrt(x)[9].get(), x.reshape(10, 100)[2].get()[0], len(y))
