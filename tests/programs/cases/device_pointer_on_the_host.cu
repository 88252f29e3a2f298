#include <cstdio>

int main() {
  float* y;
  cudaMalloc(&y, 64);
  cudaMemset(y, 0, 64);
  printf("%g\n", y[3]);  // out-of-bounds
}
