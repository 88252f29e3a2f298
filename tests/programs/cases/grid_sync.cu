#include <cooperative_groups.h>
#include <cstdio>
namespace cg = cooperative_groups;

__device__ int neighbour(const cg::grid_group& grid, const int* x) { return x[(grid.thread_rank() + 300) % grid.size()]; }
__global__ void rotate(int* x) {
  cg::grid_group grid = cg::this_grid();
  x[grid.thread_rank()] = grid.thread_rank();
  for (int round = 0; round < 2; ++round) {
    grid.sync();
    int value = neighbour(grid, x);
    grid.sync();
    x[grid.thread_rank()] = value;
  }
}

int main() {
  int *x, last;
  cudaMalloc(&x, 4 * 264 * 256);
  void* arguments[] = {&x};
  cudaLaunchCooperativeKernel((void*)rotate, 264, 256, arguments);
  cudaMemcpy(&last, x + 264 * 256 - 1, 4, cudaMemcpyDeviceToHost);
  printf("%d\n", last);
  puts(cudaGetErrorName(cudaLaunchCooperativeKernel((void*)rotate, 5000, 256, arguments)));  // launch
  cudaFree(x);
}
