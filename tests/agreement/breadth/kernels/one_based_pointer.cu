// Sound: a pointer starts before its buffer, but every access lands inside it.
__global__ void prefix(const int* x, int* y, int origin, int n) {
  const int* shifted = x - origin;
  int t = threadIdx.x, sum = 0;
  for (const int* p = shifted + origin + t; p < shifted + origin + n; p += blockDim.x) sum += *p;
  y[t] = t > 0 && t <= n ? sum + shifted[origin + t - 1] : sum;
}
