"""Kernels as learners write them, with calls that give only concrete arrays and a concrete grid."""

import numpy as np

import workbench as wb

SCALE = """
__global__ void scale(const float* in, float* out, float factor, int n) {
  int first = (blockIdx.x * blockDim.x + threadIdx.x) * PACK;
  for (int i = first; i < first + PACK; ++i)
    if (i < n) out[i] = factor * in[i];
}"""
NAIVE = """
__global__ void product(const float* A, const float* B, float* C, int M, int N, int K) {
  int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= M || col >= N) return;
  float sum = 0.0f;
  for (int k = 0; k < K; ++k) sum += A[row * K + k] * B[k * N + col];
  C[row * N + col] = sum;
}"""
TILED = """
#define TILE 16
__global__ void product(const float* A, const float* B, float* C, int M, int N, int K) {
  __shared__ float a[TILE][TILE], b[TILE][TILE];
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;
  float sum = 0.0f;
  for (int t = 0; t < (K + TILE - 1) / TILE; ++t) {
    a[ty][tx] = row < M && t * TILE + tx < K ? A[row * K + t * TILE + tx] : 0.0f;
    b[ty][tx] = col < N && t * TILE + ty < K ? B[(t * TILE + ty) * N + col] : 0.0f;
    __syncthreads();
    for (int k = 0; k < TILE; ++k) sum += a[ty][k] * b[k][tx];
    __syncthreads();
  }
  if (row < M && col < N) C[row * N + col] = sum;
}"""
BLOCK_SUMS = """
__global__ void block_sums(const float* x, float* sums, int n) {
  extern __shared__ float part[];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  part[t] = i < n ? x[i] : 0.0f;
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (t < half) part[t] += part[t + half];
    __syncthreads();
  }
  if (t == 0) sums[blockIdx.x] = part[0];
}"""


def floats(*shape):
    return np.random.default_rng(shape).uniform(0.5, 1, shape).astype(np.float32)


def scale_call(n=300, **more):
    args = [floats(n), wb.empty(n), 2.0, n]
    return {"grid": -(-n // 128), "block": 64, "args": args, "defines": {"PACK": 2}, "reference": np.multiply} | more


def product_call(side=32, **more):
    """Square, so that the numbers alone cannot tell M, N and K apart."""
    args = [floats(side, side), floats(side, side).T, wb.empty((side, side)), side, side, side]
    return {"grid": (side // 16, side // 16), "block": (16, 16), "args": args, "reference": np.matmul} | more


def block_sums_call(**more):
    return {"grid": 4, "block": 64, "shared": 256, "args": [floats(250), wb.empty(4), 250]} | more
