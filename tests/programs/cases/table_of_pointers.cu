#include <cstdio>

__global__ void number(float** rows) { rows[blockIdx.x][threadIdx.x] = 100 * blockIdx.x + threadIdx.x; }

int main() {
  float *rows[200], **table, value;
  for (auto& row : rows) cudaMalloc(&row, 32);
  cudaMalloc(&table, sizeof rows);
  cudaMemcpy(table, rows, sizeof rows, cudaMemcpyHostToDevice);
  number<<<200, 8>>>(table);
  cudaMemcpy(&value, rows[199] + 7, 4, cudaMemcpyDefault);
  printf("%g\n", value);
  for (auto row : rows) cudaFree(row);
  cudaFree(table);
}
