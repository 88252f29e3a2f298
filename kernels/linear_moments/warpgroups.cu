// Hopper's wgmma, with the three products' terms laid end to end: m_w by m_x, then m_w^2
// by v_x, then v_w by v_x + m_x^2. A block sums the first third, for the means, or the
// other two, for the variances, so nothing is left to add up afterwards.
//
// Slower for a small batch, where most of each tile's 128 samples are missing.
#include "common/warpgroup_product.cuh"

__global__ void make_panels(const float* m_x, const float* v_x, Panel* panels, int batch,
                            int inputs) {
  int part = blockIdx.z, turn = part * gridDim.x + blockIdx.x;
  make_panel(panels[turn * gridDim.y + blockIdx.y], blockIdx.x * TERMS, inputs,
             blockIdx.y * SIDE, batch, [&](int i, int sample) {
               float m = m_x[sample * inputs + i], v = v_x[sample * inputs + i];
               return part == 0 ? m : part == 1 ? v : v + m * m;
             });
}

__global__ void __launch_bounds__(THREADS, 1)
linear(const Panel* panels, const float* m_w, const float* v_w, const float* m_b,
       const float* v_b, float* m_y, float* v_y, int batch, int inputs, int outputs,
       int turns) {
  bool means = blockIdx.z;  // the longer blocks start first
  warpgroup_product<true>(
      panels, means ? 0 : turns, means ? turns : 3 * turns,
      [&](WarpRows& tile, int turn) {
        int part = (turn >= turns) + (turn >= 2 * turns);
        copy_own_rows(tile, part == 2 ? v_w : m_w, outputs, inputs, turn - part * turns);
      },
      [&](float weight, int turn) { return !means && turn < 2 * turns ? weight * weight : weight; },
      means ? m_b : v_b, means ? m_y : v_y, batch, outputs);
}
