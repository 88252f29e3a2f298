__global__ void k(float* fields, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (RECORDS) fields[i * 8] += fields[i * 8 + 3]; else fields[i] += fields[3 * n + i];
}
