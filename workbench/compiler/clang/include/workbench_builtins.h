// What NVRTC declares before every source, for clang: NVIDIA's own headers, read as NVRTC reads them.
// workbench_library.cu has the definitions.
#pragma once

typedef unsigned long size_t;
typedef long ptrdiff_t;
typedef long clock_t;
#define NULL 0

#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#define __CUDA_RUNTIME_H__
#define __DEVICE_LAUNCH_PARAMETERS_H__
#define __TEXTURE_INDIRECT_FUNCTIONS_H__
#define __SURFACE_INDIRECT_FUNCTIONS_H__
#include <crt/host_config.h>
#include <builtin_types.h>
#include <driver_types.h>
#include <library_types.h>
#include <nv/target>

#undef __managed__
#define __managed__ __device__  // clang keeps it for HIP, and to the emulator they are the same
#define __builtin_assume_aligned(pointer, ...) ((void*)__builtin_assume_aligned((const void*)(pointer), __VA_ARGS__))
#define __nv_is_extended_device_lambda_closure_type(type) false
#define __nv_is_extended_host_device_lambda_closure_type(type) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(type) false
#define __syncthreads __syncthreads_  // a function like any other, where clang has a built-in
#define __WORKBENCH_BUILTIN inline __attribute__((device, always_inline, nodebug))

#include <vector_functions.h>
#include <crt/device_functions.h>
#include <crt/math_functions.h>
// Clang has declared the host's operator new already, and takes no second one, nor other exceptions.
#pragma push_macro("__host__")
#undef __host__
#define __host__
#define noexcept
#include <crt/common_functions.h>
#undef noexcept
#pragma pop_macro("__host__")
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__

#define __WORKBENCH_AXIS(axis, special)              \
  __declspec(property(get = __##axis)) unsigned axis; \
  static __WORKBENCH_BUILTIN unsigned __##axis() { return __nvvm_read_ptx_sreg_##special##_##axis(); }
#define __WORKBENCH_INDEX(name, special)                                                        \
  struct __##name {                                                                             \
    __WORKBENCH_AXIS(x, special) __WORKBENCH_AXIS(y, special) __WORKBENCH_AXIS(z, special)      \
    __WORKBENCH_BUILTIN operator uint3() const { return {__x(), __y(), __z()}; }                 \
    __WORKBENCH_BUILTIN operator dim3() const { return {__x(), __y(), __z()}; }                  \
  };                                                                                            \
  static constexpr __device__ __##name name{};
__WORKBENCH_INDEX(threadIdx, tid)
__WORKBENCH_INDEX(blockIdx, ctaid)
__WORKBENCH_INDEX(blockDim, ntid)
__WORKBENCH_INDEX(gridDim, nctaid)
extern "C" const __device__ int warpSize;  // no constant expression, as with nvcc

namespace __workbench {
template <class __T> struct __bare { using __type = __T; };
template <class __T> struct __bare<__T&> { using __type = __T; };
template <class __T> struct __bare<__T&&> { using __type = __T; };

template <class __T> union __unconstructed {
  __T __value;
  __device__ __unconstructed() {}
  __device__ ~__unconstructed() {}
};
}

namespace std {
template <class __T> __WORKBENCH_BUILTIN constexpr auto move(__T&& __value) noexcept
    -> typename __workbench::__bare<__T>::__type&& {
  return static_cast<typename __workbench::__bare<__T>::__type&&>(__value);
}
template <class __T>
__WORKBENCH_BUILTIN constexpr __T&& forward(typename __workbench::__bare<__T>::__type& __value) noexcept {
  return static_cast<__T&&>(__value);
}
template <class __T>
__WORKBENCH_BUILTIN constexpr __T&& forward(typename __workbench::__bare<__T>::__type&& __value) noexcept {
  return static_cast<__T&&>(__value);
}

template <class __T> class initializer_list {
  const __T* __first = nullptr;
  size_t __count = 0;

 public:
  using value_type = __T;
  using size_type = size_t;
  using reference = const __T&;
  using const_reference = const __T&;
  using iterator = const __T*;
  using const_iterator = const __T*;
  constexpr initializer_list() noexcept {}
  constexpr size_t size() const noexcept { return __count; }
  constexpr const __T* begin() const noexcept { return __first; }
  constexpr const __T* end() const noexcept { return __first + __count; }
};
}  // namespace std

#include "workbench_textures.h"
