#include <cstdio>
#include <cublas_v2.h>

int main() {
  float a[6] = {1, 2, 3, 4, 5, 6}, result[4], one = 1, zero = 0, two = 2, dot, *x, *y;
  cudaMalloc(&x, sizeof a), cudaMalloc(&y, sizeof a);
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSetVector(6, 4, a, 1, x, 1);
  cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, 2, 2, 3, &one, x, 3, x, 3, &zero, y, 2);
  cublasSgemv(handle, CUBLAS_OP_N, 2, 3, &two, x, 2, x, 2, &one, y, 1);
  cublasSaxpy(handle, 2, &two, x, 1, y + 2, 1);
  cublasSdot(handle, 4, x, 1, y, 1, &dot);
  cublasGetMatrix(2, 2, 4, y, 2, result, 2);
  printf("%g %g %g %g %g\n", result[0], result[1], result[2], result[3], dot);
  cublasDestroy(handle);
  cudaFree(x), cudaFree(y);
}
