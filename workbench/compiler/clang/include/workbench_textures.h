// Texture and surface objects. NVIDIA's headers leave these to a part of its compiler that clang lacks.
#pragma once

namespace __workbench {

// A fetch gives four 32-bit channels, of which a texel type keeps the first few.
template <class __T> struct __texel {
  using __channel = __T;
  static constexpr int __count = 1;
};
#define __WORKBENCH_TEXEL(vector, count) \
  template <> struct __texel<vector> { using __channel = decltype(vector::x); static constexpr int __count = count; };
#define __WORKBENCH_TEXELS(stem) __WORKBENCH_TEXEL(stem##1, 1) __WORKBENCH_TEXEL(stem##2, 2) __WORKBENCH_TEXEL(stem##4, 4)
__WORKBENCH_TEXELS(char) __WORKBENCH_TEXELS(uchar) __WORKBENCH_TEXELS(short) __WORKBENCH_TEXELS(ushort)
__WORKBENCH_TEXELS(int) __WORKBENCH_TEXELS(uint) __WORKBENCH_TEXELS(float)

template <class __T> __WORKBENCH_BUILTIN __T __narrowed(const unsigned (&__bits)[4]) {
  using __C = typename __texel<__T>::__channel;
  __T __result;
  for (int __i = 0; __i < __texel<__T>::__count; ++__i) {
    if (__is_same(__C, float)) ((float*)&__result)[__i] = __builtin_bit_cast(float, __bits[__i]);
    else ((__C*)&__result)[__i] = (__C)__bits[__i];
  }
  return __result;
}

}  // namespace __workbench

#define __WORKBENCH_LIST(...) __VA_ARGS__
#define __WORKBENCH_TEX(shape, given, coordinates, type, operands)                              \
  asm("tex." shape ".v4." type "." given " {%0, %1, %2, %3}, [%4, " coordinates ";"             \
      : "=r"(__bits[0]), "=r"(__bits[1]), "=r"(__bits[2]), "=r"(__bits[3]) : "l"(__texture), __WORKBENCH_LIST operands)
#define __WORKBENCH_FETCH(name, parameters, arguments, shape, given, coordinates, operands)                 \
  template <class __T> __WORKBENCH_BUILTIN __T name(cudaTextureObject_t __texture, __WORKBENCH_LIST parameters) { \
    using __C = typename __workbench::__texel<__T>::__channel;                                              \
    unsigned __bits[4];                                                                                     \
    if (__is_same(__C, float)) __WORKBENCH_TEX(shape, given, coordinates, "f32", operands);                 \
    else if (__is_signed(__C)) __WORKBENCH_TEX(shape, given, coordinates, "s32", operands);                 \
    else __WORKBENCH_TEX(shape, given, coordinates, "u32", operands);                                       \
    return __workbench::__narrowed<__T>(__bits);                                                            \
  }                                                                                                         \
  template <class __T>                                                                                      \
  __WORKBENCH_BUILTIN void name(__T* __result, cudaTextureObject_t __texture, __WORKBENCH_LIST parameters) { \
    *__result = name<__T>(__texture, __WORKBENCH_LIST arguments);                                           \
  }

__WORKBENCH_FETCH(tex1Dfetch, (int __x), (__x), "1d", "s32", "{%5}]", ("r"(__x)))
__WORKBENCH_FETCH(tex1D, (float __x), (__x), "1d", "f32", "{%5}]", ("f"(__x)))
__WORKBENCH_FETCH(tex2D, (float __x, float __y), (__x, __y), "2d", "f32", "{%5, %6}]", ("f"(__x), "f"(__y)))
__WORKBENCH_FETCH(tex3D, (float __x, float __y, float __z), (__x, __y, __z), "3d", "f32", "{%5, %6, %7, %7}]",
                  ("f"(__x), "f"(__y), "f"(__z)))
__WORKBENCH_FETCH(tex1DLayered, (float __x, int __layer), (__x, __layer), "a1d", "f32", "{%5, %6}]",
                  ("r"(__layer), "f"(__x)))
__WORKBENCH_FETCH(tex2DLayered, (float __x, float __y, int __layer), (__x, __y, __layer), "a2d", "f32",
                  "{%5, %6, %7, %7}]", ("r"(__layer), "f"(__x), "f"(__y)))
__WORKBENCH_FETCH(tex1DLod, (float __x, float __level), (__x, __level), "level.1d", "f32", "{%5}], %6",
                  ("f"(__x), "f"(__level)))
__WORKBENCH_FETCH(tex2DLod, (float __x, float __y, float __level), (__x, __y, __level), "level.2d", "f32",
                  "{%5, %6}], %7", ("f"(__x), "f"(__y), "f"(__level)))
__WORKBENCH_FETCH(tex3DLod, (float __x, float __y, float __z, float __level), (__x, __y, __z, __level), "level.3d",
                  "f32", "{%5, %6, %7, %7}], %8", ("f"(__x), "f"(__y), "f"(__z), "f"(__level)))

template <class __T> __WORKBENCH_BUILTIN __T tex2Dgather(cudaTextureObject_t __texture, float __x, float __y, int __part = 0) {
  unsigned __bits[4];
#define __WORKBENCH_GATHER(part)                                                  \
  asm("tld4." part ".2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];"             \
      : "=r"(__bits[0]), "=r"(__bits[1]), "=r"(__bits[2]), "=r"(__bits[3]) : "l"(__texture), "f"(__x), "f"(__y))
  if (__part == 0) __WORKBENCH_GATHER("r");
  else if (__part == 1) __WORKBENCH_GATHER("g");
  else if (__part == 2) __WORKBENCH_GATHER("b");
  else __WORKBENCH_GATHER("a");
  return __workbench::__narrowed<__T>(__bits);
}

// A surface moves a texel's bytes, whatever its type: they pass through four words.
#define __WORKBENCH_SULD(shape, mode, size, words, coordinates, operands)           \
  asm volatile("suld.b." shape "." size "." mode " " words ", [%4, " coordinates "];" \
               : "=r"(__bits[0]), "=r"(__bits[1]), "=r"(__bits[2]), "=r"(__bits[3])  \
               : "l"(__surface), __WORKBENCH_LIST operands : "memory")
#define __WORKBENCH_SUST(shape, mode, size, words, coordinates, operands)                            \
  asm volatile("sust.b." shape "." size "." mode " [%4, " coordinates "], " words ";"                \
               :: "r"(__bits[0]), "r"(__bits[1]), "r"(__bits[2]), "r"(__bits[3]), "l"(__surface),    \
               __WORKBENCH_LIST operands : "memory")
#define __WORKBENCH_SIZED(access, shape, mode, ...)                               \
  if (sizeof(__T) == 1) access(shape, mode, "b8", "{%0}", __VA_ARGS__);           \
  else if (sizeof(__T) == 2) access(shape, mode, "b16", "{%0}", __VA_ARGS__);     \
  else if (sizeof(__T) == 4) access(shape, mode, "b32", "{%0}", __VA_ARGS__);     \
  else if (sizeof(__T) == 8) access(shape, mode, "v2.b32", "{%0, %1}", __VA_ARGS__); \
  else access(shape, mode, "v4.b32", "{%0, %1, %2, %3}", __VA_ARGS__);
#define __WORKBENCH_BOUNDED(access, shape, ...)                                                       \
  if (__mode == cudaBoundaryModeZero) { __WORKBENCH_SIZED(access, shape, "zero", __VA_ARGS__) }       \
  else if (__mode == cudaBoundaryModeClamp) { __WORKBENCH_SIZED(access, shape, "clamp", __VA_ARGS__) } \
  else { __WORKBENCH_SIZED(access, shape, "trap", __VA_ARGS__) }
#define __WORKBENCH_PLACE(parameters) \
  cudaSurfaceObject_t __surface, __WORKBENCH_LIST parameters, cudaSurfaceBoundaryMode __mode = cudaBoundaryModeTrap
#define __WORKBENCH_SURFACE(stem, parameters, arguments, shape, coordinates, operands)                     \
  template <class __T> __WORKBENCH_BUILTIN __T stem##read(__WORKBENCH_PLACE(parameters)) {                  \
    unsigned __bits[4];                                                                                    \
    __WORKBENCH_BOUNDED(__WORKBENCH_SULD, shape, coordinates, operands)                                    \
    __T __result;                                                                                          \
    __builtin_memcpy(&__result, __bits, sizeof(__T));                                                      \
    return __result;                                                                                       \
  }                                                                                                        \
  template <class __T> __WORKBENCH_BUILTIN void stem##read(__T* __result, __WORKBENCH_PLACE(parameters)) {  \
    *__result = stem##read<__T>(__surface, __WORKBENCH_LIST arguments, __mode);                            \
  }                                                                                                        \
  template <class __T> __WORKBENCH_BUILTIN void stem##write(__T __value, __WORKBENCH_PLACE(parameters)) {   \
    unsigned __bits[4] = {};                                                                               \
    __builtin_memcpy(__bits, &__value, sizeof(__T));                                                       \
    __WORKBENCH_BOUNDED(__WORKBENCH_SUST, shape, coordinates, operands)                                    \
  }

__WORKBENCH_SURFACE(surf1D, (int __x), (__x), "1d", "{%5}", ("r"(__x)))
__WORKBENCH_SURFACE(surf2D, (int __x, int __y), (__x, __y), "2d", "{%5, %6}", ("r"(__x), "r"(__y)))
__WORKBENCH_SURFACE(surf3D, (int __x, int __y, int __z), (__x, __y, __z), "3d", "{%5, %6, %7, %7}",
                    ("r"(__x), "r"(__y), "r"(__z)))
__WORKBENCH_SURFACE(surf1DLayered, (int __x, int __layer), (__x, __layer), "a1d", "{%5, %6}", ("r"(__layer), "r"(__x)))
__WORKBENCH_SURFACE(surf2DLayered, (int __x, int __y, int __layer), (__x, __y, __layer), "a2d", "{%5, %6, %7, %7}",
                    ("r"(__layer), "r"(__x), "r"(__y)))
