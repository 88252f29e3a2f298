// Between one tile and the next the tensor cores stand idle, while the sums are stored and
// a new block fills its stages. Here a block stays for tile after tile, so the next one's
// boxes come while this one's sums leave, and the copy engine stores those in whole lines.
#include "product/tensor_copies.cu"

// Tiles are numbered down bands of 2,048 rows, so that those at work share what is in L2.
struct Tiles {
  int height, width, down, across;

  __device__ Tiles(int m, int n, int height, int width)
      : height(height), width(width), down((m - 1) / height + 1), across((n - 1) / width + 1) {}

  __device__ int count() const { return down * across; }

  __device__ int2 corner(int tile) const {
    int band = 2048 / height, first = tile / (band * across) * band;
    int rows = min(band, down - first), within = tile - first * across;
    return {within / rows * width, (first + within % rows) * height};
  }
};

// A warp's 16 rows of a tile, which leave through two boxes of its own.
template <int COLS>
struct Rows {
  int top, left, lane = threadIdx.x % 32;
  floatX biases[COLS / 64][2] = {};

  // The biases are asked for now, so that they are there once the sums are.
  __device__ Rows(int2 corner, const floatX* bias, int n)
      : top(corner.y + threadIdx.x / 32 * 16), left(corner.x) {
#pragma unroll
    for (int i = 0; i < COLS / 32; ++i)
      if (int col = left + i / 2 * 64 + 2 * lane + i % 2; bias && col < n)
        biases[i / 2][i % 2] = bias[col];
  }

  __device__ void store(float (&sums)[COLS / 2], bool has_bias, Box<16>* boxes,
                        const CUtensorMap& of_c, floatX* c, int m, int n) {
#pragma unroll
    for (int j = 0; j < COLS / 64; ++j, left += 64) {
      float own[32];
#pragma unroll
      for (int i = 0; i < 32; ++i) own[i] = sums[32 * j + i];
      if (has_bias)
#pragma unroll
        for (int i = 0; i < 16; ++i) {
          float bias = __shfl_sync(0xffffffff, float(biases[j][i % 2]), i / 2 * 4 + lane % 4);
          own[i / 2 * 4 + i % 2] += bias, own[i / 2 * 4 + i % 2 + 2] += bias;
        }
      Box<16>& box = boxes[threadIdx.x / 32 * 2 + j % 2];
      if (lane == 0) await_stores<1>();
      __syncwarp();
      box.write(own);
      if (n % 8 == 0) {
        if (lane == 0) box.store(of_c, top, left, 0);
      } else if (left < n) {  // ragged rows have no map
#pragma unroll 8
        for (int i = 0; i < 32; ++i)
          if (int row = i / 2, col = i % 2 * 32 + lane; top + row < m && left + col < n)
            c[(top + row) * n + left + col] = *box.at(row, col);
      }
    }
  }
};

template <int COLS, bool BY_ROWS>
__global__ void __launch_bounds__(THREADS + 128, 1)
persistent_product(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                   const __grid_constant__ CUtensorMap of_c, const floatX* bias, floatX* c,
                   int m, int n, int k) {
  extern __shared__ __align__(1024) char space[];
  auto stages = reinterpret_cast<Stage<COLS, BY_ROWS>*>(space);
  __shared__ Pipeline<STAGES> pipeline;
  pipeline.init(1, WARPS);
  __syncthreads();
  Tiles tiles(m, n, 128, COLS);
  unsigned turn = 0;
  __builtin_assume(k > 0);

  if (threadIdx.x >= THREADS) {
    lower_registers_to<40>();
    for (int tile = blockIdx.x; tile < tiles.count() && threadIdx.x == THREADS; tile += gridDim.x) {
      auto [left, top] = tiles.corner(tile);
      for (int start = 0; start < k; start += 64, ++turn)
        stages[turn % STAGES].load(a, b, top, left, start, pipeline.to_fill(turn));
    }
  } else {
    raise_registers_to<232>();
    float sums[COLS / 2] = {};
    for (int tile = blockIdx.x; tile < tiles.count(); tile += gridDim.x) {
      Rows<COLS> rows(tiles.corner(tile), bias, n);
      for (int start = 0; start < k; start += 64, ++turn) {
        pipeline.await(turn);
        stages[turn % STAGES].multiply(sums, start);
        if (start > 0) pipeline.release(turn - 1);
      }
      await_groups<0>(), pin(sums);
      pipeline.release(turn - 1);
      rows.store(sums, bias, reinterpret_cast<Box<16>*>(stages + STAGES), of_c, c, m, n);
    }
    await_stores<0>();
  }
}
