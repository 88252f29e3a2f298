import numpy as np
import pycuda.autoinit
import pycuda.driver as cuda
from pycuda.compiler import SourceModule

twice = SourceModule("__global__ void twice(float* x) { x[threadIdx.x] *= 2; }").get_function("twice")
x = np.ones(4)
twice(cuda.InOut(x), block=(4, 1, 1))  # argument
print(x)
