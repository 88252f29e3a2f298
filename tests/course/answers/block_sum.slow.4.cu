__global__ void block_sum(const float* x, float* sums, int n) {
  __shared__ float4 packs[64];
  int t = threadIdx.x, i = blockIdx.x * 256 + t;
  reinterpret_cast<float*>(packs)[t] = i < n ? x[i] : 0.0f;
  __syncthreads();
  if (t > 0) return;
  float sum = 0.0f;
  for (float4 each : packs) sum += each.x + each.y + each.z + each.w;
  sums[blockIdx.x] = sum;
}
