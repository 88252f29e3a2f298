// cuFFT's element types, which kernels take. Its calls belong to the host.
#pragma once
#include <cuComplex.h>

using cufftReal = float;
using cufftDoubleReal = double;
using cufftComplex = cuComplex;
using cufftDoubleComplex = cuDoubleComplex;
