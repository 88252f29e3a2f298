import numpy as np
import pycuda.autoinit
import pycuda.driver as cuda
from pycuda.compiler import SourceModule

module = SourceModule("""
__constant__ float weights[2];
__global__ void weigh(float* x, double shift, int n) {
  if (threadIdx.x < n) x[threadIdx.x] = weights[threadIdx.x % 2] * x[threadIdx.x] + shift;
  if (threadIdx.x == 0) printf("n is %d\\n", n);
}
""")
address, size = module.get_global("weights")
cuda.memcpy_htod(address, np.float32([2, 3]))
weigh, stream = module.get_function("weigh").prepare("Pdi"), cuda.Stream()
pinned = cuda.pagelocked_empty(4, np.float32)
pinned[:] = range(4)
x = cuda.mem_alloc_like(pinned)
cuda.memcpy_htod_async(x, pinned, stream)
weigh.prepared_async_call((1, 1), (32, 1, 1), stream, x, 0.5, 4)
cuda.memcpy_dtoh_async(pinned, x, stream)
stream.synchronize()
cuda.memset_d32(int(x) + 4, 0, 1)
print(size, pinned, cuda.from_device(x, 4, np.float32))
print(pycuda.autoinit.device.get_attribute(cuda.device_attribute.WARP_SIZE), cuda.Device.count() > 0)
