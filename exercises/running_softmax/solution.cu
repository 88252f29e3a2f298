// Shares are measured against the peak so far. When that rises, one factor corrects all that
// has been summed.

__global__ void running_softmax(const float* scores, const float* values, float* o, int n) {
  int query = blockIdx.x * blockDim.x + threadIdx.x;
  if (query >= n) return;
  float peak = -INFINITY, total = 0.0f, sum = 0.0f;
  for (int key = 0; key <= query; ++key) {
    float score = scores[key * n + query], higher = fmaxf(peak, score);
    float rescale = expf(peak - higher), share = expf(score - higher);
    total = total * rescale + share;
    sum = sum * rescale + share * values[key];
    peak = higher;
  }
  o[query] = sum / total;
}
