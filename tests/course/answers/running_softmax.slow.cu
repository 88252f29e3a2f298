// A first pass for the peak.
__global__ void running_softmax(const float* scores, const float* values, float* o, int n) {
  int query = blockIdx.x * blockDim.x + threadIdx.x;
  if (query >= n) return;
  float peak = -INFINITY, total = 0.0f, sum = 0.0f;
  for (int key = 0; key <= query; ++key) peak = fmaxf(peak, scores[key * n + query]);
  for (int key = 0; key <= query; ++key) {
    float share = expf(scores[key * n + query] - peak);
    total += share, sum += share * values[key];
  }
  o[query] = sum / total;
}
