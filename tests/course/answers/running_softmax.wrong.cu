// Measures every share against the first score, which a later one may tower over.
__global__ void running_softmax(const float* scores, const float* values, float* o, int n) {
  int query = blockIdx.x * blockDim.x + threadIdx.x;
  if (query >= n) return;
  float first = scores[query], total = 0.0f, sum = 0.0f;
  for (int key = 0; key <= query; ++key) {
    float share = expf(scores[key * n + query] - first);
    total += share, sum += share * values[key];
  }
  o[query] = sum / total;
}
