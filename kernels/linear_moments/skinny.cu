// For up to 16 samples the time is that of reading the weights, so m_w and v_w are read
// once, and all three products are taken from the same registers, on tensor cores.
//
// Slower for a large batch, since every 16 samples read the weights again.
#include "common/skinny_product.cuh"

template <int TILES, bool ALIGNED>
__global__ void __launch_bounds__(32 * WARPS, 1)
linear(const float* m_x, const float* v_x, const float* m_w, const float* v_w,
       const float* m_b, const float* v_b, float* m_y, float* v_y,
       int batch, int inputs, int outputs) {
  skinny_product<TILES, ALIGNED, 3, 2>(
      {m_x, v_x}, {m_w, v_w}, batch, inputs, outputs,
      [](int part, const Quad* x, int i) {
        float m = x[0].values[i], v = x[1].values[i];
        return part == 0 ? m : part == 1 ? v : m * m;
      },
      [](int part, const Quad* w, int i) {
        float m = w[0].values[i], v = w[1].values[i];
        return part == 0 ? m : part == 1 ? m * m + v : v;
      },
      [&](int result, int sample, int output, float sum) {
        (result ? v_y : m_y)[sample * outputs + output] = sum + (result ? v_b : m_b)[output];
      });
}
