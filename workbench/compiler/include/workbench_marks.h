// What marked_source.py writes into a copy of a source. Each __mark is an instruction that only the emulator runs.
// One that is not volatile goes with the value that it gives, so the optimiser drops those that cannot matter.
#pragma once

#define __WORKBENCH_INLINE __device__ __forceinline__

namespace __workbench {

template <class __T> struct __extent { enum : size_t { __value = 0 }; };
template <class __T> struct __extent<__T&> : __extent<__T> {};
template <class __T, size_t __n> struct __extent<__T[__n]> { enum : size_t { __value = __n }; };

// marked_build.py turns each call into a mark. Unlike asm, equal calls are merged, and an unrolled loop has hundreds.
template <int __id, size_t __n, size_t __bytes, int __spare>
__device__ __attribute__((const)) long long __mark_index(long long) noexcept;

// An index into an array. `__spare` is 1 where only the address is taken, which may be that of the array's end.
template <class __A, int __id, int __spare, size_t __n = __extent<__A>::__value> struct __subscript {
  static __WORKBENCH_INLINE long long __at(long long __i) {
    long long __checked = __mark_index<__id, __n, sizeof(__A) / __n, __spare>(__i);
    return (unsigned long long)__i < __n + __spare ? __i : __checked;
  }
};
template <class __A, int __id, int __spare> struct __subscript<__A, __id, __spare, 0> {
  template <class __I> static constexpr __WORKBENCH_INLINE __I __at(__I __i) { return __i; }
};

// An array that is about to become a pointer.
template <int __id, class __T> __WORKBENCH_INLINE __T& __array(__T& __other) { return __other; }
template <int __id, class __T, size_t __n> __WORKBENCH_INLINE auto __array(__T (&__items)[__n]) -> __T (&)[__n] {
  __T (*__same)[__n];
  asm("__mark.array %0, %1, %2, %3, %4;"
      : "=l"(__same)
      : "l"(&__items), "n"(__id), "n"(sizeof(__items)), "n"(sizeof(__T)));
  return *__same;
}

template <int __id, class __T> __WORKBENCH_INLINE unsigned long long __unset_bits() {
  unsigned long long __bits;
  asm("__mark.unset %0, %1, %2;" : "=l"(__bits) : "n"(__id), "n"(__is_class(__T) || __is_union(__T) ? sizeof(__T) : 0));
  return __bits;
}

// A larger array stays in local memory, whose unwritten bytes every build shows.
template <int __id, class __T, bool = __is_trivially_constructible(__T) && sizeof(__T) <= 512> struct __variable {
  static __WORKBENCH_INLINE void __unset(const volatile void*) {}
};
template <int __id, class __T> struct __variable<__id, __T, true> {
  static __WORKBENCH_INLINE void __unset(const volatile void* __place) {
    constexpr size_t __step = alignof(__T) < 4 || sizeof(__T) == 8 ? alignof(__T) : 4;
    unsigned long long __bits = __unset_bits<__id, __T>();
#pragma unroll
    for (size_t __at = 0; __at < sizeof(__T); __at += __step) memcpy((char*)__place + __at, &__bits, __step);
  }
};
template <int __id, class __T, size_t __n> struct __variable<__id, __T[__n], true> {
  static __WORKBENCH_INLINE void __unset(const volatile void* __place) {
#pragma unroll
    for (size_t __at = 0; __at < __n; ++__at) __variable<__id, __T>::__unset((__T*)__place + __at);
  }
};
template <int __id> struct __unset_value {
  template <class __T> __WORKBENCH_INLINE operator __T() const {
    __T __value;
    __variable<__id, __T>::__unset(&__value);
    return __value;
  }
};

// It lives for one round of a loop, however that ends.
template <int __id> struct __round {
  __WORKBENCH_INLINE __round(int) { asm volatile("__mark.round %0;" ::"n"(__id) : "memory"); }
  __WORKBENCH_INLINE ~__round() { asm volatile("__mark.leave %0;" ::"n"(__id) : "memory"); }
  __WORKBENCH_INLINE explicit operator bool() const { return false; }
};

template <int __id> __WORKBENCH_INLINE bool __returns() {
  asm volatile("__mark.returns %0;" ::"n"(__id) : "memory");
  return false;
}

}  // namespace __workbench
