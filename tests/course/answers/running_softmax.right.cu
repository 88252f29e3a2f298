// Rescales only when the peak rises, and starts from the first key.
__global__ void running_softmax(const float* scores, const float* values, float* o, int n) {
  int query = blockIdx.x * blockDim.x + threadIdx.x;
  if (query >= n) return;
  float peak = scores[query], total = 1.0f, sum = values[0];
  for (int key = 1; key <= query; ++key) {
    float score = scores[key * n + query];
    if (score > peak) {
      float factor = __expf(peak - score);
      total *= factor, sum *= factor, peak = score;
    }
    float share = __expf(score - peak);
    total += share, sum += share * values[key];
  }
  o[query] = sum / total;
}
