// Nested loops left by break, continue, goto and return, with trip counts that differ by lane.
__global__ void wander(const int* starts, int* steps, int* factors, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int value = starts[i], count = 0;
  while (value != 1) {
    if (++count == 60) break;
    if (value % 2 == 0) {
      value /= 2;
      continue;
    }
    value = 3 * value + 1;
  }
  steps[i] = count;

  int a, b;
  for (a = 2; a < 16; ++a)
    for (b = a; a * b <= starts[i]; b += 1 + (b > 20))
      if (a * b == starts[i]) goto found;
  factors[i] = -1;
  return;
found:
  factors[i] = 1000 * a + b;
}
