// One thread per element. The number b travels with the launch, and costs no load:
// each element moves 8 bytes, not 12. OP is +, -, * or /.

__global__ void elementwise(const float* a, float b, float* c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] OP b;
}
