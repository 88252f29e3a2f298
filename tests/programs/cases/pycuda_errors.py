import numpy as np
import pycuda.autoinit
import pycuda.driver as cuda
from pycuda.compiler import SourceModule

module = SourceModule("__global__ void clear(float* x) { x[threadIdx.x] = 0; }")
clear, x = module.get_function("clear"), cuda.mem_alloc(16)
for attempt in (
    lambda: clear(x, block=(2048, 1, 1)),  # launch
    lambda: module.get_function("missing"),  # argument
    lambda: cuda.memcpy_htod(x, np.zeros(500)),  # out-of-bounds
    lambda: cuda.mem_alloc(1 << 46),
    lambda: clear(3, block=(1, 1, 1)),  # argument
    lambda: clear(x),  # argument
    lambda: clear(x, np.int32(1), block=(1, 1, 1)),  # argument
    lambda: clear(x, block=(1, 1, 1), grid=(0, 1)),  # launch
    lambda: cuda.memcpy_htod(x, np.zeros(4, np.float32)[::2]),  # argument
):
    try:
        attempt()
    except Exception as error:
        print(type(error).__name__, error)
try:
    SourceModule("__global__ void broken() { missing = 1; }")  # compile
except cuda.CompileError as error:
    print(type(error).__name__)
