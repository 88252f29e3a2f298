import os

import numpy as np
import pycuda.autoinit
import pycuda.driver as cuda
from pycuda.compiler import SourceModule

first_packs = SourceModule("""
__global__ void first_packs(const float* w, float* sums, int inputs) {
  float4 pack = *(const float4*)(w + threadIdx.x * inputs);  // misaligned
  sums[threadIdx.x] = pack.x + pack.y + pack.z + pack.w;
}
""").get_function("first_packs")
sums = np.zeros(8, np.float32)
try:
    first_packs(cuda.In(np.ones((8, 785), np.float32)), cuda.Out(sums), np.int32(785), block=(8, 1, 1))
except cuda.Error as error:
    print(type(error).__name__, "misaligned address" in str(error), flush=True)
    os._exit(1)
