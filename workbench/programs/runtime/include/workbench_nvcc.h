// Included before every .cu file: what nvcc gives host code without an #include.
#pragma once
#include <assert.h>
#include <cuda_runtime.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <new>
#include <type_traits>

typedef unsigned int uint;
typedef unsigned short ushort;

namespace __wb {

inline void configure(int site, dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = nullptr) {
  configure_launch(site, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared, stream);
}

template <class A, class B>
using Common = std::enable_if_t<!std::is_class<A>::value && !std::is_class<B>::value, decltype(A() + B())>;

}  // namespace __wb

template <class A, class B> constexpr __wb::Common<A, B> min(A a, B b) { return b < a || a != a ? b : a; }
template <class A, class B> constexpr __wb::Common<A, B> max(A a, B b) { return b > a || a != a ? b : a; }
// Templates, so that a program's own definitions win.
template <class A, class B> unsigned umin(A a, B b) { return min(unsigned(a), unsigned(b)); }
template <class A, class B> unsigned umax(A a, B b) { return max(unsigned(a), unsigned(b)); }
template <class T> float rsqrtf(T x) { return 1 / sqrtf(x); }
template <class T> double rsqrt(T x) { return 1 / sqrt(x); }
template <class T> float sinpif(T x) { return sin(M_PI * x); }
template <class T> float cospif(T x) { return cos(M_PI * x); }
template <class T> double normcdf(T x) { return erfc(-x * M_SQRT1_2) / 2; }
template <class T> float normcdff(T x) { return normcdf(x); }

template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, size_t count, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return ::cudaMemcpyToSymbol((const void*)&symbol, from, count, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* from, size_t count, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = nullptr) {
  return ::cudaMemcpyToSymbolAsync((const void*)&symbol, from, count, offset, kind, stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t count, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return ::cudaMemcpyFromSymbol(to, (const void*)&symbol, count, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const T& symbol, size_t count, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = nullptr) {
  return ::cudaMemcpyFromSymbolAsync(to, (const void*)&symbol, count, offset, kind, stream);
}
template <class T> cudaError_t cudaGetSymbolAddress(void** address, const T& symbol) {
  return ::cudaGetSymbolAddress(address, (const void*)&symbol);
}
template <class T> cudaError_t cudaGetSymbolSize(size_t* size, const T& symbol) {
  return ::cudaGetSymbolSize(size, (const void*)&symbol);
}
template <class T> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, T* kernel) {
  return ::cudaFuncGetAttributes(attributes, (const void*)kernel);
}
template <class T> cudaError_t cudaFuncSetAttribute(T* kernel, cudaFuncAttribute attribute, int value) {
  return ::cudaFuncSetAttribute((const void*)kernel, attribute, value);
}
template <class T> cudaError_t cudaFuncSetCacheConfig(T*, cudaFuncCache) { return cudaSuccess; }
template <class T> cudaError_t cudaFuncSetSharedMemConfig(T*, cudaSharedMemConfig) { return cudaSuccess; }
