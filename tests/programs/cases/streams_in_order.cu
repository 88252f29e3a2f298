#include <cstdio>

__global__ void fill(int* x, int first) { x[first + 2 * threadIdx.x] = first + 1; }
__global__ void total(int* x) {
  for (int i = 1; i < 64; ++i) x[0] += x[i];
}

int main() {
  int *x, *pinned;
  cudaStream_t streams[2];
  cudaEvent_t filled;
  cudaEventCreateWithFlags(&filled, cudaEventDisableTiming);
  cudaMalloc(&x, 256);
  cudaHostAlloc(&pinned, 4, cudaHostAllocDefault);
  for (int s = 0; s < 2; ++s) {
    cudaStreamCreateWithFlags(&streams[s], cudaStreamNonBlocking);
    fill<<<1, 32, 0, streams[s]>>>(x, s);
  }
  cudaEventRecord(filled, streams[0]);
  cudaStreamWaitEvent(streams[1], filled);
  total<<<1, 1, 0, streams[1]>>>(x);
  cudaMemcpyAsync(pinned, x, 4, cudaMemcpyDeviceToHost, streams[1]);
  cudaLaunchHostFunc(streams[1], [](void* p) { printf("in the stream: %d\n", *(int*)p); }, pinned);
  while (cudaStreamQuery(streams[1]) == cudaErrorNotReady) {}
  printf("%d\n", *pinned);
  float ms;
  puts(cudaGetErrorName(cudaEventElapsedTime(&ms, filled, filled)));
  for (auto each : streams) cudaStreamDestroy(each);
  cudaFreeHost(pinned);
  cudaFree(x);
}
