// One kernel writes both, so the means are read once: 16 bytes move per element, and
// there is one launch to wait for.

__global__ void relu(const float* m_x, const float* v_x, float* m_y, float* v_y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float mean = m_x[i], variance = v_x[i];
  m_y[i] = fmaxf(mean, 0.0f);
  v_y[i] = mean > 0.0f ? variance : 0.0f;
}
