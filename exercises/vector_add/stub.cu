__global__ void vector_add(const float* a, const float* b, float* c, int n) {
  // Work out which element is this thread's, and add it.
}
