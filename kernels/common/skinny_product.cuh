// x w^T for 16 samples and 8 x TILES outputs. Each weight is used once, so it goes from
// memory straight into a tensor core's operand. The block's warps split the inputs.
#pragma once
#include "common/three_tf32.cuh"

constexpr int WARPS = 16;

// Four neighbouring floats at any address, cut from the two aligned packs that hold them.
template <bool ALIGNED>
struct Quad {
  float4 low, high;

  static __device__ float4 pack_at(const float* matrix, int first, int length) {
    if (first + 4 <= length) return __ldg(reinterpret_cast<const float4*>(matrix + first));
    auto at = [&](int i) { return first + i < length ? matrix[first + i] : 0.0f; };
    return {at(0), at(1), at(2), 0.0f};
  }

  __device__ void fetch(const float* matrix, int first, int length, bool wanted) {
    low = high = {};
    if (wanted && ALIGNED) low = __ldg(reinterpret_cast<const float4*>(matrix + first));
    if (wanted && !ALIGNED) {
      low = pack_at(matrix, first & ~3, length);
      high = pack_at(matrix, (first & ~3) + 4, length);
    }
  }

  // Only the first `count` belong to the row.
  __device__ float get(int i, int first, int count) const {
    float all[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z};
    if (ALIGNED) return all[i];
    float even = first & 2 ? all[i + 2] : all[i], odd = first & 2 ? all[i + 3] : all[i + 1];
    return i >= count ? 0.0f : first & 1 ? odd : even;
  }
};

template <int TILES, bool ALIGNED, class Change, class Store>
__device__ void skinny_product(const float* x, const float* w, int batch, int inputs,
                               int outputs, Change change, Store store) {
  // Few tiles need more steps in flight, to keep the memory bus full.
  constexpr int STEPS = TILES >= 4 ? 1 : 2;
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32, g = lane / 4;
  int top = blockIdx.y * 16, left = blockIdx.x * 8 * TILES;
  float sums[TILES][4] = {};

  for (int start = warp * 16; start < inputs; start += 16 * WARPS * STEPS) {
    // A sum does not care which term goes where, so a lane takes four neighbours.
    auto k = [&](int s) { return start + s * 16 * WARPS + lane % 4 * 4; };
    auto in_x = [&](int r, int s) { return min(top + g + 8 * r, batch - 1) * inputs + k(s); };
    auto in_w = [&](int j, int s) { return min(left + g + 8 * j, outputs - 1) * inputs + k(s); };
    Quad<ALIGNED> xs[STEPS][2], ws[STEPS][TILES];
#pragma unroll
    for (int s = 0; s < STEPS; ++s) {
#pragma unroll
      for (int j = 0; j < TILES; ++j)
        ws[s][j].fetch(w, in_w(j, s), outputs * inputs, k(s) < inputs);
      for (int r = 0; r < 2; ++r)
        xs[s][r].fetch(x, in_x(r, s), batch * inputs, k(s) < inputs);
    }
#pragma unroll
    for (int s = 0; s < STEPS; ++s) {
      Halves a[2][4], b[2][2];
      for (int e = 0; e < 8; ++e)
        a[e / 4][e % 4] = halves(xs[s][e % 2].get(e / 2, in_x(e % 2, s), inputs - k(s)));
#pragma unroll
      for (int j = 0; j < TILES; ++j) {
        for (int e = 0; e < 4; ++e)
          b[e / 2][e % 2] = halves(change(ws[s][j].get(e, in_w(j, s), inputs - k(s))));
        add_product(sums[j], a, b);
      }
    }
  }

  __shared__ float of_warp[WARPS][16][8 * TILES];
#pragma unroll
  for (int j = 0; j < TILES; ++j)
    for (int e = 0; e < 4; ++e)
      of_warp[warp][g + e / 2 * 8][8 * j + lane % 4 * 2 + e % 2] = sums[j][e];
  __syncthreads();
  for (int i = threadIdx.x; i < 16 * 8 * TILES; i += 32 * WARPS) {
    int row = i / (8 * TILES), col = i % (8 * TILES);
    float sum = 0.0f;
    for (int each = 0; each < WARPS; ++each) sum += of_warp[each][row][col];
    if (top + row < batch && left + col < outputs) store(top + row, left + col, sum);
  }
}
