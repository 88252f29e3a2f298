// Doubles a matrix, a box at a time, and says what the first box looked like in shared memory.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <stdio.h>

#include <vector>

#include "../../../agreement/hopper/kernels/hopper.cuh"

constexpr int ROWS = 20, COLS = 70, HEIGHT = 8, WIDTH = 32;

__global__ void twice(const __grid_constant__ CUtensorMap in, const __grid_constant__ CUtensorMap out, float* seen) {
  __shared__ __align__(1024) float tile[HEIGHT][WIDTH];
  __shared__ uint64_t full;
  int left = blockIdx.x * WIDTH + SHIFT, top = blockIdx.y * HEIGHT, t = threadIdx.x;
  if (t == 0) {
    set_up(full, 1), proxy_fence(), expect(full, sizeof tile);
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                 :: "r"(at(tile)), "l"(&in), "r"(left), "r"(top), "r"(at(&full)) : "memory");
  }
  __syncthreads();
  wait_for(full, 0);
  if (blockIdx.x == 2 && blockIdx.y == 0) seen[t] = tile[1][t];
  for (auto& row : tile) row[t] *= 2;
  proxy_fence();
  __syncthreads();
  if (t == 0) {
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                 :: "l"(&out), "r"(left), "r"(top), "r"(at(tile)) : "memory");
    await_stores();
  }
}

int main() {
  PFN_cuTensorMapEncodeTiled_v12000 encode;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void**)&encode, 12000, cudaEnableDefault, nullptr);
  std::vector<float> host(ROWS * PITCH);
  for (int i = 0; i < ROWS * PITCH; ++i) host[i] = i / PITCH * 100 + i % PITCH;
  float *x, *y, *seen, row[WIDTH];
  size_t bytes = 4 * host.size();
  cudaMalloc(&x, bytes), cudaMalloc(&y, bytes), cudaMalloc(&seen, sizeof row);
  cudaMemcpy(x, host.data(), bytes, cudaMemcpyHostToDevice), cudaMemset(y, 0, bytes);
  CUtensorMap in, out;
  cuuint64_t sizes[] = {COLS, ROWS}, pitch = 4 * PITCH;
  cuuint32_t box[] = {WIDTH, HEIGHT}, steps[] = {1, 1};
  auto type = CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  if (cuTensorMapEncodeTiled(&in, type, 2, x, sizes, &pitch, box, steps, {}, CUtensorMapSwizzle(SWIZZLE), {}, {})) return 1;
  encode(&out, type, 2, y, sizes, &pitch, box, steps, {}, CUtensorMapSwizzle(SWIZZLE), {}, {});
  twice<<<dim3(3, 3), WIDTH>>>(in, out, seen);
  cudaMemcpy(host.data(), y, bytes, cudaMemcpyDeviceToHost), cudaMemcpy(row, seen, sizeof row, cudaMemcpyDeviceToHost);
  int wrong = 0;
  for (int i = 0; i < ROWS * PITCH; ++i) wrong += host[i] != (i % PITCH < COLS) * 2 * (i / PITCH * 100 + i % PITCH);
  printf("%d wrong:", wrong);
  for (int i = 0; i < 9; ++i) printf(" %g", row[i]);
  cudaFree(x), cudaFree(y), cudaFree(seen);
}
