// The variance regrouped as v_x (m_w^2)^T + (v_x + m_x^2) v_w^T, so that no product needs
// two weights. The three then run side by side on tensor cores, chosen by blockIdx.z,
// and m_w is squared on its way into them.
//
// Slower for a small batch, where most of each tile's rows are empty.
#include "common/sum_slices.cuh"
#include "common/tensor_product.cuh"

__global__ void second_moment(const float* m_x, const float* v_x, float* s_x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) s_x[i] = v_x[i] + m_x[i] * m_x[i];
}

template <int ROWS, int COLS>
__global__ void __launch_bounds__(THREADS, 1)
linear(const float* m_x, const float* v_x, const float* s_x, const float* m_w,
       const float* v_w, const float* m_b, const float* v_b, float* m_y, float* slices,
       int batch, int inputs, int outputs) {
  int part = blockIdx.z;
  const float* x = part == 0 ? m_x : part == 1 ? v_x : s_x;
  const float *w = part == 2 ? v_w : m_w, *b = part == 0 ? m_b : v_b;
  float* y = part == 0 ? m_y : slices + (part - 1) * batch * outputs;
  auto change = [&](float weight) { return part == 1 ? weight * weight : weight; };
  auto store = [&](int sample, int output, float sum) {
    y[sample * outputs + output] = sum + (part == 2 ? 0.0f : __ldg(b + output));
  };
  tensor_layer<ROWS, COLS>(x, w, batch, inputs, outputs, 0, inputs, change, store);
}
