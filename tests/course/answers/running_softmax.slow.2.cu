// Walks all the keys, and masks those that come later.
__global__ void running_softmax(const float* scores, const float* values, float* o, int n) {
  int query = blockIdx.x * blockDim.x + threadIdx.x;
  if (query >= n) return;
  float peak = -INFINITY, total = 0.0f, sum = 0.0f;
  for (int key = 0; key < n; ++key) {
    float score = key <= query ? scores[key * n + query] : -INFINITY, higher = fmaxf(peak, score);
    total = total * expf(peak - higher) + expf(score - higher);
    sum = sum * expf(peak - higher) + expf(score - higher) * values[key];
    peak = higher;
  }
  o[query] = sum / total;
}
