// Starts at its own key and goes back, with powers of two.
__global__ void running_softmax(const float* scores, const float* values, float* o, int n) {
  int query = blockIdx.x * blockDim.x + threadIdx.x;
  if (query >= n) return;
  float peak = -INFINITY, total = 0.0f, sum = 0.0f;
  for (int key = query; key >= 0; --key) {
    float score = scores[key * n + query], higher = fmaxf(peak, score);
    float rescale = exp2f((peak - higher) * 1.44269504f), share = exp2f((score - higher) * 1.44269504f);
    total = fmaf(total, rescale, share), sum = fmaf(sum, rescale, share * values[key]), peak = higher;
  }
  o[query] = sum / total;
}
