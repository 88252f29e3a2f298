__global__ void keep_positives(const float* x, float* kept, int* counts, int cols) {
  // Your code here.
}
