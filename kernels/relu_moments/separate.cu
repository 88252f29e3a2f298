// One launch for the means and one for the variances. Both need the means, so those are
// read twice: 20 bytes move per element.

__global__ void means(const float* m_x, float* m_y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) m_y[i] = fmaxf(m_x[i], 0.0f);
}

__global__ void variances(const float* m_x, const float* v_x, float* v_y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float mean = m_x[i], variance = v_x[i];
  v_y[i] = mean > 0.0f ? variance : 0.0f;
}
