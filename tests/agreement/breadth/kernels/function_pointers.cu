// Lanes of one warp call different functions through a table in global memory.
using Operation = int (*)(int, int);
__device__ int plus(int a, int b) { return a + b; }
__device__ int times(int a, int b) { return a * b; }
__device__ int common_divisor(int a, int b) {
  while (b) {
    int rest = a % b;
    a = b, b = rest;
  }
  return a;
}
__device__ Operation operations[] = {plus, times, common_divisor};

__device__ __noinline__ int twice(Operation operation, int a, int b) { return operation(operation(a, b), b); }

__global__ void dispatch(const int* x, int* out) {
  int t = threadIdx.x;
  out[2 * t] = operations[x[t] % 3](x[t], t + 1);
  out[2 * t + 1] = twice(t & 4 ? plus : times, x[t], t);
}
