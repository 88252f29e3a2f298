// Keeps the mean itself up to date.
__global__ void running_softmax(const float* scores, const float* values, float* o, int n) {
  int query = blockIdx.x * 64 + threadIdx.x;
  if (query >= n) return;
  float peak = -INFINITY, total = 0.0f, mean = 0.0f;
  for (int key = 0; key <= query; ++key) {
    float score = scores[key * n + query], higher = fmaxf(peak, score), share = expf(score - higher);
    total = total * expf(peak - higher) + share;
    mean += (values[key] - mean) * (share / total);
    peak = higher;
  }
  o[query] = mean;
}
