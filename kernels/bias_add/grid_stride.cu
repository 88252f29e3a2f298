// Each thread strides over the array, so it prepares its two integer divisions once.
// The card has no instruction for them: each is a reciprocal and a correction.
//
// Slower on a short array: the card has threads to spare, yet each waits for memory
// four times in a row.

__global__ void bias_add(const float* x, const float* b, float* y,
                         int n, int channels, int repeats) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int i = thread; i < n; i += threads) y[i] = x[i] + b[i / repeats % channels];
}
