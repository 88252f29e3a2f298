// What differs between sum, dot, max and argmax. REDUCTION names one of them.
// Only Dot has a second input; for the others, y is null.
#pragma once
#include "common/block_reduce.cuh"

struct Sum {
  using Value = float;
  static constexpr bool USES_Y = false;
  static __device__ Value identity() { return 0.0f; }
  static __device__ Value term(float x, float, int) { return x; }
  static __device__ Value combine(Value a, Value b) { return a + b; }
  static __device__ void combine_atomically(Value* to, Value v) { atomicAdd(to, v); }
  static __device__ float result(Value v) { return v; }
};

struct Dot : Sum {
  static constexpr bool USES_Y = true;
  static __device__ Value term(float x, float y, int) { return x * y; }
};

struct Max : Sum {
  static __device__ Value identity() { return -INFINITY; }
  static __device__ Value term(float x, float, int) { return fmaxf(x, -INFINITY); }
  static __device__ Value combine(Value a, Value b) { return fmaxf(a, b); }
  // Floats have no atomicMax. Their bits order like integers, in reverse if negative.
  static __device__ void combine_atomically(Value* to, Value v) {
    if (signbit(v)) atomicMin(reinterpret_cast<unsigned*>(to), __float_as_uint(v));
    else atomicMax(reinterpret_cast<int*>(to), __float_as_int(v));
  }
};

// One integer holds the value, in bits that order as floats do, above the inverted
// index. The largest such integer is the first of the largest values.
struct ArgMax {
  using Value = unsigned long long;
  static constexpr bool USES_Y = false;
  static __device__ Value identity() { return 0; }
  static __device__ Value term(float x, float, int i) {
    unsigned bits = x == 0.0f ? 0 : __float_as_uint(fmaxf(x, -INFINITY));
    return Value(bits >> 31 ? ~bits : bits | 1u << 31) << 32 | ~unsigned(i);
  }
  static __device__ Value combine(Value a, Value b) { return max(a, b); }
  static __device__ void combine_atomically(Value* to, Value v) { atomicMax(to, v); }
  static __device__ int result(Value v) { return ~unsigned(v); }
};

using Reduction = REDUCTION;
using Value = Reduction::Value;
using Result = decltype(Reduction::result(Value()));

// Element i's contribution. Past the end it is a value that changes nothing.
__device__ inline Value term_at(const float* x, const float* y, int i, int n) {
  if (i >= n) return Reduction::identity();
  return Reduction::term(x[i], Reduction::USES_Y ? y[i] : 0.0f, i);
}

__device__ inline Value combine(Value a, Value b) { return Reduction::combine(a, b); }

__device__ inline Value combine_block(Value value) {
  auto both = [](Value a, Value b) { return combine(a, b); };
  return block_reduce(value, Reduction::identity(), both);
}

__device__ inline void join(const Value* partials, Result* result, int count) {
  Value value = Reduction::identity();
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    value = combine(value, partials[i]);
  value = combine_block(value);
  if (threadIdx.x == 0) *result = Reduction::result(value);
}

// Blocks cannot wait for each other, so a second launch, of one block, joins them.
__global__ void finish(const Value* partials, Result* result, int count) {
  join(partials, result, count);
}
