import numpy as np
import pycuda.autoinit
import pycuda.driver as cuda
from pycuda import gpuarray
from pycuda.compiler import SourceModule
from pycuda.elementwise import ElementwiseKernel
from pycuda.scan import ExclusiveScanKernel, InclusiveScanKernel

x = gpuarray.to_gpu(np.arange(12, dtype=np.int32).reshape(3, 4))
print(x[1:, ::2].get().tolist(), x.T.shape, x[2, 1].get(), (x * 0.5).dtype, (7 - x).get()[0])
print((np.float32(2) * x.astype(np.float32)).dtype, gpuarray.if_positive(x - 5, x, -x).get()[1], x.ravel()[3:5])
print(InclusiveScanKernel(np.int32, "a + b")(x.ravel().copy()).get())
print(ExclusiveScanKernel(np.int32, "a > b ? a : b", "0")(x.ravel().copy()).get())

z, size = gpuarray.to_gpu(np.complex64([3 + 4j, 1j])), gpuarray.empty(2, np.float32)
ElementwiseKernel("pycuda::complex<float> *z, float *size, int power", "size[i] = power * abs(z[i] * z[i])")(z, size, 2)
print(size.get().round(3))
ElementwiseKernel("int *x", "x[i] = -1")(x, range=slice(2, 9, 3))
print(x.get().ravel())

source = "__device__ int calls; __global__ void count(int* out) { *out = ++calls; }"
first, second, out = SourceModule(source), SourceModule(source), np.zeros(1, np.int32)
for module in (first, first, second):
    module.get_function("count")(cuda.Out(out), block=(1, 1, 1))
    print(out)
