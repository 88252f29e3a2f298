// Sound: two __syncwarp calls with overlapping masks order lane 0's write before lane 2's read.
__global__ void relay(const int* x, int* y, int slot) {
  // With a lone scalar the compiler would load it in every lane and select afterwards.
  __shared__ int messages[4];
  int lane = threadIdx.x;
  if (lane == 0) messages[slot] = x[0];
  if (lane <= 1) __syncwarp(0b011);
  if (lane == 1 || lane == 2) __syncwarp(0b110);
  y[lane] = lane == 2 ? messages[slot] : lane;
}
