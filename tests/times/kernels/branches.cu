__global__ void k(float* x, int rounds) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i];
  if (threadIdx.x / GROUP % 2) for (int r = 0; r < rounds; ++r) v = v * v * 0.25f + 0.5f;
  else for (int r = 0; r < rounds; ++r) v = (v + 1) * 0.5f - v * 0.125f;
  x[i] = v;
}
