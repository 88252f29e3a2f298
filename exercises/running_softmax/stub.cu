__global__ void running_softmax(const float* scores, const float* values, float* o, int n) {
  // This thread has one query, if that is below n.
}
