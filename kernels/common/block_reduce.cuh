// Combines one value from each thread, and gives the result to all of them.
#pragma once

struct Add {
  __device__ float operator()(float a, float b) const { return a + b; }
};
struct Larger {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

template <class Value, class Combine>
__device__ Value warp_reduce(Value value, Combine combine) {
  for (int distance = 16; distance > 0; distance /= 2)
    value = combine(value, __shfl_xor_sync(0xffffffff, value, distance));
  return value;
}

// For a one-dimensional block of whole warps.
template <class Value, class Combine>
__device__ Value block_reduce(Value value, Value identity, Combine combine) {
  __shared__ Value of_warp[32];
  int lane = threadIdx.x % 32, warps = blockDim.x / 32;
  value = warp_reduce(value, combine);
  if (lane == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  value = lane < warps ? of_warp[lane] : identity;
  __syncthreads();  // so that the next call may overwrite of_warp
  return warp_reduce(value, combine);
}
