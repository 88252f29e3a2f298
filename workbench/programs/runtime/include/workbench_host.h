// Included before every C++ file of a program. The rewritten launches, kernels and calls lead here.
#pragma once
#include <stddef.h>
#include <typeinfo>

#ifdef _WIN32
// Thrust's headers mention it, and Windows's C library has none.
extern "C" void* aligned_alloc(size_t alignment, size_t size);
#endif

namespace __wb {

struct Bytes {
  const volatile void* start;
  size_t size;
};
struct Dimensions {
  unsigned x, y, z;
};

// The next call is made at this site. The sizes are those of its first two arguments' arrays, where known.
void at(int site, size_t first = size_t(-1), size_t second = size_t(-1));
void configure_launch(int site, Dimensions grid, Dimensions block, size_t shared, void* stream);
void launch_kernel(int module, const char* name, const Bytes* arguments, int count);
[[noreturn]] void unsupported(int site);
// The host's body for a function that only the device can run.
[[noreturn]] void device_only(const char* name, const void* return_address);

template <class... Parameters>
void launch(int module, const char* name, const Parameters&... values) {
  const Bytes arguments[] = {{__builtin_addressof(values), sizeof(Parameters)}..., {}};
  launch_kernel(module, name, arguments, sizeof...(Parameters));
}

// A __device__ or __constant__ variable. Its twin on the host serves only to name it, unless it is __managed__.
struct Symbol {
  Symbol(int module, const char* name, const volatile void* twin, size_t size, bool is_managed);
};

// Stands for the result of a call that is not served, whose type is unknown.
struct Anything {
  template <class T> operator T() const { __builtin_trap(); }
  template <class T> bool operator==(T) const { __builtin_trap(); }
  template <class T> bool operator!=(T) const { __builtin_trap(); }
};

}  // namespace __wb
