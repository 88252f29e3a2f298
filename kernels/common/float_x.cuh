// floatX is the arrays' format, which dtype= chooses. Only loads and stores use it: sums
// are kept in float, since a 16-bit sum soon grows too large to notice another term.
#pragma once
#define HAS_FLOAT_X

#ifndef DTYPE
using floatX = float;
#else
#define BFLOAT16 1
#define FLOAT16 2
#if defined(ARRAY_ELEMENT_IS_FLOAT) && (DTYPE == BFLOAT16 || DTYPE == FLOAT16)
#error Include common/float_x.cuh before the other common headers, whose arrays follow it.
#endif
#if DTYPE == BFLOAT16
#include <cuda_bf16.h>
using floatX = __nv_bfloat16;
#elif DTYPE == FLOAT16
#include <cuda_fp16.h>
using floatX = __half;
#else
using floatX = float;
#endif
#endif
