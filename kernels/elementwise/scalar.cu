// One thread per element. Neighbouring threads touch neighbouring floats, so every
// sector is used whole, and memory bandwidth is the only limit. OP is +, -, * or /.

__global__ void elementwise(const float* a, const float* b, float* c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] OP b[i];
}
