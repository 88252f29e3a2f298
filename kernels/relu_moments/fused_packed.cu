// One thread per PACK_SIZE elements, so that more bytes are in flight. The last pack may
// be partial; load_pack and store_pack move that one a float at a time.
#include "common/ragged_pack.cuh"

__global__ void relu(const float* m_x, const float* v_x, float* m_y, float* v_y, int n) {
  int first = (blockIdx.x * blockDim.x + threadIdx.x) * PACK_SIZE;
  Pack means = load_pack(m_x, first, n), variances = load_pack(v_x, first, n);
  for (int i = 0; i < PACK_SIZE; ++i) {
    variances.values[i] = means.values[i] > 0.0f ? variances.values[i] : 0.0f;
    means.values[i] = fmaxf(means.values[i], 0.0f);
  }
  store_pack(m_y, first, n, means);
  store_pack(v_y, first, n, variances);
}
