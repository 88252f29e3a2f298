// One warp folds its values in half, round by round.

__global__ void sum(const float* x, float* result, int n) {
  __shared__ float values[64];
  int t = threadIdx.x;
  values[t] = t < n ? x[t] : 0.0f;
  values[t + 32] = t + 32 < n ? x[t + 32] : 0.0f;
  __syncwarp();
  for (int distance = 32; distance > 0; distance /= 2) {
    if (distance >= n) continue;
    float other = values[t + distance];
    __syncwarp();
    values[t] += other;
    __syncwarp();
  }
  if (t == 0) *result = values[0];
}
