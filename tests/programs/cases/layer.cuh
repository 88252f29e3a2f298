// One convolution layer. The sizes may come from -D.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <strings.h>

#ifndef SIDE
#define SIDE 14
#endif
#ifndef CHANNELS
#define CHANNELS 4
#endif
#ifndef IMAGES
#define IMAGES 3
#endif
constexpr int FILTERS = 2, TAPS = 3, PIXELS = SIDE * SIDE;

__constant__ float filters[FILTERS][CHANNELS][TAPS][TAPS];

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(error));
  exit(1);
}

// A block for each output, and a thread for each product.
__global__ void convolve(const float* image, float* y) {
  __shared__ float sum;
  bool is_first = threadIdx.x + threadIdx.y + threadIdx.z == 0;
  if (is_first) sum = 0;
  __syncthreads();
  int row = blockIdx.y + threadIdx.y - 1, col = blockIdx.x + threadIdx.x - 1, channel = threadIdx.z;
  if (row >= 0 && row < SIDE && col >= 0 && col < SIDE)
    atomicAdd(&sum, filters[blockIdx.z][channel][threadIdx.y][threadIdx.x] * image[channel * PIXELS + row * SIDE + col]);
  __syncthreads();
  if (is_first) y[blockIdx.z * PIXELS + blockIdx.y * SIDE + blockIdx.x] = sum;
}
