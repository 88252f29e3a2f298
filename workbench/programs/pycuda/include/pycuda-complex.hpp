// PyCUDA's complex numbers, as CUDA's own library has them.
#pragma once
#include <cuda/std/complex>

namespace pycuda {
using cuda::std::complex;
}
