// cuda::atomic_ref: relaxed updates, and a release and acquire that pass plain data between warps.
#include <cuda/atomic>

__global__ void handoff(const int* x, int* cells, int* message, int* out) {
  __shared__ int ready;
  int t = threadIdx.x;
  if (t == 0) ready = 0;
  __syncthreads();
  cuda::atomic_ref<int, cuda::thread_scope_device>(cells[0]).fetch_add(x[t], cuda::memory_order_relaxed);
  cuda::atomic_ref<int, cuda::thread_scope_device>(cells[1]).fetch_max(x[t]);
  cuda::atomic_ref<int, cuda::thread_scope_block> flag(ready);
  if (t == 63) {
    for (int i = 0; i < 32; ++i) message[i] = 2 * x[i];
    flag.store(1, cuda::memory_order_release);
  } else if (t < 32) {
    while (!flag.load(cuda::memory_order_acquire)) __nanosleep(20);
    out[t] = message[31 - t];
  }
}
