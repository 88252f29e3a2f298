// A per-thread cuda::pipeline keeps two asynchronous copies in flight.
#include <cuda/pipeline>

__global__ void pipelined(const int* x, int* out, int tiles) {
  __shared__ int stages[2][64];
  int t = threadIdx.x, total = 0;
  auto pipe = cuda::make_pipeline();
  for (int tile = 0, fetched = 0; tile < tiles; ++tile) {
    for (; fetched < tiles && fetched < tile + 2; ++fetched) {
      pipe.producer_acquire();
      cuda::memcpy_async(&stages[fetched % 2][t], &x[64 * fetched + t], sizeof(int), pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    __syncthreads();
    total = 2 * total + stages[tile % 2][63 - t];
    __syncthreads();
    pipe.consumer_release();
  }
  out[t] = total;
}
