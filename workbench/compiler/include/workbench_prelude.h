// Included before every source. It supplies what nvcc has without an #include and NVRTC lacks.
#pragma once

#define INFINITY (__builtin_bit_cast(float, 0x7f800000))
#define NAN (__builtin_bit_cast(float, 0x7fc00000))
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL
#define ULONG_MAX (~0UL)
#define LONG_MAX ((long)(ULONG_MAX >> 1))
#define LONG_MIN (-LONG_MAX - 1)
#define RAND_MAX 2147483647
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))

typedef unsigned int uint;
typedef unsigned short ushort;
typedef unsigned long ulong;

namespace std {
using ::ptrdiff_t;
using ::size_t;
}

// PTX does not say what a parameter's type is. The mangled name of __probe<the kernel's type> does: it holds
// one number per parameter, which signature.py decodes.
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

namespace __workbench {

template <class __T> struct __element { enum : long long { __code = __is_enum(__T) ? 'e' : 'V' }; };
template <class __T> struct __element<const __T> : __element<__T> {};
template <class __T> struct __element<volatile __T> : __element<__T> {};
template <class __T> struct __element<const volatile __T> : __element<__T> {};
template <class __T> struct __element<__T*> { enum : long long { __code = 'P' }; };
template <class __T, size_t __n> struct __element<__T[__n]> : __element<__T> {};
template <class __T, size_t __n> struct __element<const __T[__n]> : __element<__T> {};

#define __WORKBENCH_ELEMENT(type, kind, bytes) \
  template <> struct __element<type> { enum : long long { __code = kind | (bytes) << 8 }; };
#define __WORKBENCH_VECTORS(type, stem, kind)                                                     \
  __WORKBENCH_ELEMENT(type, kind, sizeof(type)) __WORKBENCH_ELEMENT(stem##2, kind, sizeof(type))  \
  __WORKBENCH_ELEMENT(stem##3, kind, sizeof(type)) __WORKBENCH_ELEMENT(stem##4, kind, sizeof(type))

#pragma nv_diagnostic push
#pragma nv_diag_suppress 1215, 1444  // CUDA 13 deprecates double4 and its kin
__WORKBENCH_VECTORS(signed char, char, 'i')
__WORKBENCH_VECTORS(unsigned char, uchar, 'u')
__WORKBENCH_VECTORS(short, short, 'i')
__WORKBENCH_VECTORS(unsigned short, ushort, 'u')
__WORKBENCH_VECTORS(int, int, 'i')
__WORKBENCH_VECTORS(unsigned, uint, 'u')
__WORKBENCH_VECTORS(long, long, 'i')
__WORKBENCH_VECTORS(unsigned long, ulong, 'u')
__WORKBENCH_VECTORS(long long, longlong, 'i')
__WORKBENCH_VECTORS(unsigned long long, ulonglong, 'u')
__WORKBENCH_VECTORS(float, float, 'f')
__WORKBENCH_VECTORS(double, double, 'f')
#pragma nv_diagnostic pop
__WORKBENCH_ELEMENT(char, 'i', 1)
__WORKBENCH_ELEMENT(bool, 'b', 1)
__WORKBENCH_ELEMENT(__half, 'f', 2)
__WORKBENCH_ELEMENT(__half2, 'f', 2)
__WORKBENCH_ELEMENT(__nv_bfloat16, 'B', 2)
__WORKBENCH_ELEMENT(__nv_bfloat162, 'B', 2)

template <class __T> struct __parameter {
  enum : long long { __code = __element<__T>::__code | alignof(__T) << 20 | sizeof(__T) << 32 };
};
template <class __T> struct __parameter<__T*> {
  enum : long long { __code = __element<__T>::__code | 1 << 16 | 8LL << 20 | 8LL << 32 };
};

template <size_t __n> struct __sized { char __bytes[__n]; };
template <long long...> struct __codes {};
template <class> struct __signature;
template <class... __P> struct __signature<void (*)(__P...)> {
  using __type = __codes<__parameter<__P>::__code...>;
};
template <class> __global__ void __probe() {}

// An array's element type, element size and dimensions, which layouts.py reads from a variable's initial value.
struct __shape { unsigned long long __code, __itemsize, __rank, __sizes[6]; };
template <class __T, size_t... __n> struct __peeled {
  static constexpr __device__ __shape __get() { return {__element<__T>::__code, sizeof(__T), sizeof...(__n), {__n...}}; }
};
template <class __T, size_t __m, size_t... __n> struct __peeled<__T[__m], __n...> : __peeled<__T, __n..., __m> {};
template <class __T> struct __peeled<__T[]> : __peeled<__T, 0> {};
template <class __T> constexpr __device__ __shape __layout() { return __peeled<__T>::__get(); }

}  // namespace __workbench
