// The intrinsics that treat a word as two halves or four bytes, such as __vadd4.
#pragma once

// `each` gives one part's result from that part of both words. With `summed` the results are added, not packed.
template <class T, bool summed, class F> __device__ unsigned __by_parts(unsigned x, unsigned y, F each) {
  constexpr int bits = 8 * sizeof(T);
  unsigned result = 0;
  for (int at = 0; at < 32; at += bits) {
    unsigned part = each((T)(x >> at), (T)(y >> at));
    result += summed ? part : (part & (1u << bits) - 1) << at;
  }
  return result;
}

template <class T> __device__ int __saturated(int x) {
  constexpr int count = 1 << 8 * sizeof(T), lowest = __is_signed(T) ? -count / 2 : 0;
  return max(lowest, min(x, lowest + count - 1));
}

#define __WORKBENCH_PARTS(name, Part, summed, result)                                        \
  extern "C" __device__ unsigned name(unsigned x, unsigned y) {                              \
    using T = Part;                                                                          \
    return __by_parts<T, summed>(x, y, [](int a, int b) { return result; });                 \
  }
#define __WORKBENCH_SIMD(stem, sign, result) \
  __WORKBENCH_PARTS(stem##2, sign short, false, result) __WORKBENCH_PARTS(stem##4, sign char, false, result)
#define __WORKBENCH_BOTH(stem, result) __WORKBENCH_SIMD(stem##s, signed, result) __WORKBENCH_SIMD(stem##u, unsigned, result)
#define __WORKBENCH_ORDER(name, test) __WORKBENCH_BOTH(__vset##name, a test b) __WORKBENCH_BOTH(__vcmp##name, -(a test b))
#define __WORKBENCH_UNARY(stem, binary)                                      \
  extern "C" __device__ unsigned stem##2(unsigned x) { return binary##2(0, x); } \
  extern "C" __device__ unsigned stem##4(unsigned x) { return binary##4(0, x); }

__WORKBENCH_SIMD(__vadd, unsigned, a + b)
__WORKBENCH_SIMD(__vsub, unsigned, a - b)
__WORKBENCH_SIMD(__vaddss, signed, __saturated<T>(a + b))
__WORKBENCH_SIMD(__vaddus, unsigned, __saturated<T>(a + b))
__WORKBENCH_SIMD(__vsubss, signed, __saturated<T>(a - b))
__WORKBENCH_SIMD(__vsubus, unsigned, __saturated<T>(a - b))
__WORKBENCH_SIMD(__vhaddu, unsigned, (a + b) >> 1)
__WORKBENCH_SIMD(__vseteq, unsigned, a == b)
__WORKBENCH_SIMD(__vsetne, unsigned, a != b)
__WORKBENCH_SIMD(__vcmpeq, unsigned, -(a == b))
__WORKBENCH_SIMD(__vcmpne, unsigned, -(a != b))
__WORKBENCH_SIMD(__saturated_distance, signed, __saturated<T>(abs(a - b)))
__WORKBENCH_BOTH(__vavg, (a + b + (a + b >= 0)) >> 1)
__WORKBENCH_BOTH(__vabsdiff, abs(a - b))
__WORKBENCH_BOTH(__vmin, min(a, b))
__WORKBENCH_BOTH(__vmax, max(a, b))
__WORKBENCH_ORDER(lt, <) __WORKBENCH_ORDER(le, <=) __WORKBENCH_ORDER(gt, >) __WORKBENCH_ORDER(ge, >=)
__WORKBENCH_PARTS(__vsads2, signed short, true, abs(a - b))
__WORKBENCH_PARTS(__vsadu2, unsigned short, true, abs(a - b))
__WORKBENCH_PARTS(__vsads4, signed char, true, abs(a - b))
__WORKBENCH_PARTS(__vsadu4, unsigned char, true, abs(a - b))
__WORKBENCH_UNARY(__vneg, __vsub)
__WORKBENCH_UNARY(__vnegss, __vsubss)
__WORKBENCH_UNARY(__vabs, __vabsdiffs)
__WORKBENCH_UNARY(__vabsss, __saturated_distance)
