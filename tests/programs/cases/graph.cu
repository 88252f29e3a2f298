#include <cstdio>

__global__ void add(int* x, int n) { atomicAdd(x, n); }

int main() {
  int *x, *pinned;
  cudaStream_t stream, side;
  cudaEvent_t fork, join;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamCreate(&stream), cudaStreamCreate(&side), cudaEventCreate(&fork), cudaEventCreate(&join);
  cudaMalloc(&x, 8), cudaMallocHost(&pinned, 8), cudaMemset(x, 0, 8);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaEventRecord(fork, stream);
  cudaStreamWaitEvent(side, fork);
  add<<<1, 2, 0, stream>>>(x, 3);
  add<<<1, 1, 0, side>>>(x + 1, 1);
  cudaEventRecord(join, side);
  cudaStreamWaitEvent(stream, join);
  cudaMemcpyAsync(pinned, x, 8, cudaMemcpyDeviceToHost, stream);
  cudaStreamEndCapture(stream, &graph);
  size_t nodes;
  cudaGraphGetNodes(graph, nullptr, &nodes);
  cudaGraphInstantiate(&ready, graph, nullptr, nullptr, 0);
  for (int round = 0; round < 5; ++round) cudaGraphLaunch(ready, stream);
  cudaStreamSynchronize(stream);
  printf("%zu nodes: %d %d\n", nodes, pinned[0], pinned[1]);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  puts(cudaGetErrorName(cudaStreamSynchronize(stream)));  // argument
  puts(cudaGetErrorName(cudaStreamEndCapture(stream, &graph)));
  cudaGraphExecDestroy(ready), cudaFree(x), cudaFreeHost(pinned);
}
