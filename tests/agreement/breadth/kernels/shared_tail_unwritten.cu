// A reduction reads the slots that threads past the end never filled.
__global__ void total(const float* x, float* y, int n) {
  __shared__ float slots[64];
  int t = threadIdx.x;
  if (t < n) slots[t] = x[t];
  __syncthreads();
  if (t < 32) y[t] = slots[t] + slots[t + 32];  // fault
}
