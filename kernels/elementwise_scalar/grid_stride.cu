// Each thread strides over the array, so any grid serves any length, and the card
// starts far fewer blocks. A warp still touches 32 neighbours at each step.
//
// Slower on a short array: the card has threads to spare, yet each waits for memory
// four times in a row.

__global__ void elementwise(const float* a, float b, float* c, int n) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int i = thread; i < n; i += threads) c[i] = a[i] OP b;
}
