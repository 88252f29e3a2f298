// Hopper's wgmma, with the pixels as its rows. That operand comes from registers, so a thread
// loads its own inputs straight from the image, and nothing is unfolded anywhere. A step is
// one tap of 32 channels, which all lie inside the image or all in its padding. The weights
// are cut into panels first, and a block stays for tile after tile.
//
// Slower with few channels or few pixels, which leave most of a step or of the card empty.
#include "common/conv.cuh"
#include "common/pipeline.cuh"
#include "common/warpgroup_mma.cuh"

[[maybe_unused]] constexpr int FILTERS = 64, STAGES = 6;

__global__ void make_panels(const float* w, PanelOf<FILTERS>* panels, Conv s, int steps) {
  int step = blockIdx.x % steps, tap = step % s.taps();
  make_panel(panels[blockIdx.x], step / s.taps() * TERMS, s.channels, blockIdx.x / steps * FILTERS,
             s.filters, [&](int channel, int filter) {
               return w[(filter * s.channels + channel) * s.taps() + tap];
             });
}

// GROUPS warpgroups have 64 pixels each, and one more brings the panels.
template <int GROUPS>
__global__ void __launch_bounds__(128 * GROUPS + 128, 1)
conv2d(const float* __restrict__ x, const PanelOf<FILTERS>* panels, float* y, Conv s, int steps,
       int tiles) {
  extern __shared__ __align__(128) PanelOf<FILTERS> stages[];
  __shared__ Pipeline<STAGES> pipeline;
  pipeline.init(1, 4 * GROUPS);
  __syncthreads();
  int across = (s.filters + FILTERS - 1) / FILTERS;
  unsigned turn = 0;

  if (threadIdx.x >= 128 * GROUPS) {
    lower_registers_to<32>();
    for (int tile = blockIdx.x; tile < tiles && threadIdx.x == 128 * GROUPS; tile += gridDim.x)
      for (int step = 0; step < steps; ++step, ++turn)
        pipeline.to_fill(turn).request(stages[turn % STAGES], panels[tile % across * steps + step]);
  } else {
    raise_registers_to<GROUPS == 2 ? 232 : 160>();
    int pixels = s.batch * s.pixels(), plane = s.height * s.width, t = threadIdx.x % 4;
    for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
      int first = tile / across * 64 * GROUPS + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
      int tops[2], lefts[2], corners[2];
      for (int r = 0; r < 2; ++r) {
        int pixel = min(first + 8 * r, pixels - 1);
        tops[r] = pixel % s.pixels() / s.out_width * s.stride - s.pad;
        lefts[r] = pixel % s.out_width * s.stride - s.pad;
        corners[r] = pixel / s.pixels() * s.channels * plane + tops[r] * s.width + lefts[r];
      }

      float sums[FILTERS / 2] = {}, part[FILTERS / 2] = {}, inputs[2][8];
      int channel = t, i = 0, j = 0;
      auto load_next = [&] {
        for (int r = 0; r < 2; ++r) {
          bool inside = unsigned(tops[r] + i) < s.height && unsigned(lefts[r] + j) < s.width;
          const float* from = x + (corners[r] + channel * plane + i * s.width + j);
          for (int e = 0; e < 8; ++e)
            inputs[r][e] = inside && channel + 4 * e < s.channels ? from[4 * e * plane] : 0.0f;
        }
        if (++j == s.size) j = 0, ++i;
        if (i == s.size) i = 0, channel += TERMS;
      };
      load_next();
      for (int step = 0; step < steps; ++step) {
        Split a[4][4];
        for (int e = 0; e < 16; ++e) a[e / 4][e % 4] = split(inputs[e % 2][e / 2]);
        load_next();  // they come while the product runs
        pipeline.await(turn);
        start_product(part, a, stages[turn % STAGES]);
        finish_product(sums, part);
        pipeline.release(turn++);
      }

      int filter = tile % across * FILTERS + 2 * t;
#pragma unroll
      for (int r = 0; r < 2; ++r) {
        if (first + 8 * r >= pixels) break;
        float* to = y + s.output_index(filter, first + 8 * r);
#pragma unroll
        for (int e = 0; e < FILTERS / 4; ++e)
          if (int f = e / 2 * 8 + e % 2; filter + f < s.filters)
            to[f * s.pixels()] = sums[e / 2 * 4 + 2 * r + e % 2];
      }
    }
  }
}
