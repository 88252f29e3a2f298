#include <cstdio>

int main() {
  unsigned char host[2][3][4], *flat;
  cudaExtent extent = make_cudaExtent(4, 3, 2);
  cudaPitchedPtr cube;
  cudaMalloc3D(&cube, extent);
  cudaMemset3D(cube, 1, extent);
  cudaMemset2D((char*)cube.ptr + 1, cube.pitch, 7, 2, 2);
  cudaMallocAsync(&flat, 4, 0);
  cudaMemsetAsync(flat, 0x109, 4);
  cudaMemcpy((char*)cube.ptr + 5 * cube.pitch, flat, 3, cudaMemcpyDeviceToDevice);
  cudaFreeAsync(flat, 0);
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = cube, copy.dstPtr = make_cudaPitchedPtr(host, 4, 4, 3);
  copy.extent = extent, copy.kind = cudaMemcpyDeviceToHost;
  cudaMemcpy3D(&copy);
  for (int i = 0; i < 24; ++i) printf("%d", (&host[0][0][0])[i]);
  printf(" %zu\n", cube.pitch);
  puts(cudaGetErrorName(cudaMemcpy2D(host, 2, cube.ptr, cube.pitch, 4, 2, cudaMemcpyDeviceToHost)));  // argument
  cudaFree(cube.ptr);
}
