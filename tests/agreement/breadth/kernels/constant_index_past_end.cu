// A filter loop runs one tap past its constant array.
__constant__ float taps[5] = {1, 4, 6, 4, 1};

__global__ void filter(const float* x, float* y, int count) {
  float sum = 0;
  for (int i = 0; i <= count; ++i)
    sum += taps[i] * x[threadIdx.x + i];  // fault
  y[threadIdx.x] = sum;
}
