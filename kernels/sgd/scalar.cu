// One thread per weight. The update is in place, so the weights never leave the card.
// It moves 12 bytes for one multiply-add, and its time is all memory's.

__global__ void descend(float* w, const float* dw, float rate, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) w[i] -= rate * dw[i];
}
