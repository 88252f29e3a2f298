__global__ void warp_max(const float* x, float* largest, int rows, int cols) {
  // Find each lane's largest value, then combine the 32 lanes with shuffles.
}
