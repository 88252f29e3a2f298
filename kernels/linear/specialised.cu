// A launch that repacks an operand is a tenth of a small layer's time. Here a third warpgroup
// does nothing but load w and cut it into heads and tails, while the other two multiply. It
// loads single floats, a warp to a row, so 785 inputs are as good as 788.
//
// Slower on a very large layer, where cutting w again for every 128 samples costs more.
#include "common/async_tile.cuh"
#include "common/pipeline.cuh"
#include "common/sum_slices.cuh"
#include "common/warpgroup_mma.cuh"

[[maybe_unused]] constexpr int STAGES = 4, WARPS = THREADS / 32, PITCH = TERMS + 4;

// A row of 32 floats covers every bank once. Its pieces of 16 bytes are permuted by the row's
// number, so that wgmma meets no conflict going down, nor a warp going across.
template <int COLS>
struct Weights {
  unsigned head[COLS][TERMS], tail[COLS][TERMS];

  __device__ void set(int row, int term, Split parts) {
    head[row][term ^ row % 8 * 4] = parts.head, tail[row][term ^ row % 8 * 4] = parts.tail;
  }
  __device__ Layout layout(bool of_tail, int step) const {
    return place_of((of_tail ? tail : head)[0] + 8 * step) | 1024ull / 16 << 32 | 1ull << 62;
  }
};

template <int COLS>
__global__ void __launch_bounds__(THREADS + 128, 1)
linear(const float* __restrict__ x, const float* __restrict__ w, const float* __restrict__ b,
       float* __restrict__ y, int batch, int inputs, int outputs, int share) {
  extern __shared__ __align__(1024) char space[];
  auto stages = reinterpret_cast<Weights<COLS>*>(space);
  __shared__ Pipeline<STAGES> pipeline;
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32, left = blockIdx.y * COLS;
  int first = blockIdx.z * share * TERMS, turns = min(share, (inputs - first - 1) / TERMS + 1);
  pipeline.init(128, WARPS);
  __syncthreads();

  if (threadIdx.x >= THREADS) {
    constexpr int ROWS = COLS / 4;
    lower_registers_to<104>();
    int top = warp % 4 * ROWS, rows = outputs - left - top;
    float weights[ROWS] = {};
#pragma unroll 1
    for (int turn = -1; turn < turns; ++turn) {
      int term = first + (turn + 1) * TERMS + lane;
      int wanted = turn + 1 < turns && term < inputs ? rows : 0;
      const float* from = w + ((left + top) * inputs + term);
      float next[ROWS];
#pragma unroll
      for (int r = 0; r < ROWS; ++r, from += inputs) next[r] = r < wanted ? *from : 0.0f;
      if (turn >= 0) {  // while the next turn's weights are on their way
        Mbarrier& full = pipeline.to_fill(turn);
#pragma unroll
        for (int r = 0; r < ROWS; ++r) stages[turn % STAGES].set(top + r, lane, split(weights[r]));
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        full.arrive();
      }
#pragma unroll
      for (int r = 0; r < ROWS; ++r) weights[r] = next[r];
    }
  } else {
    raise_registers_to<200>();
    // Every fourth row of x starts as far past a 16-byte boundary. So a warp takes every fourth,
    // copies from that many floats earlier, and skips them as it reads.
    int top = blockIdx.x * 128 + warp / 4 * 64 + warp % 4, early = warp % 4 * inputs % 4;
    int g = lane / 4, t = lane % 4, rows = min(16, (batch - top + 3) / 4), starts[5];
    auto tiles = reinterpret_cast<float(*)[16][PITCH]>(stages + STAGES) + warp * STAGES;
    for (int i = 0, at = 4 * lane; i < 5; ++i, at += 128)
      starts[i] = (top + at / PITCH * 4) * inputs + at % PITCH - early;
    auto request = [&](int turn) {
      float* tile = tiles[turn % STAGES][0];
      int term = first + turn * TERMS;
      if (turn < turns && term - early + PITCH <= inputs) {
#pragma unroll
        for (int i = 0, at = 4 * lane; i < 5; ++i, at += 128)
          if (at < 16 * PITCH) copy_async<4>(tile + at, x + term + starts[i], at < rows * PITCH);
      } else if (turn < turns) {  // the rows end within this tile
#pragma unroll 2
        for (int at = lane; at < 16 * PITCH; at += 32) {
          int row = at / PITCH, col = term - early + at % PITCH;
          copy_async<1>(tile + at, x + ((top + 4 * row) * inputs + col), row < rows && col < inputs);
        }
      }
      close_group();
    };
#pragma unroll 1
    for (int turn = 0; turn < STAGES - 1; ++turn) request(turn);

    float sums[COLS / 2] = {}, part[COLS / 2] = {}, biases[COLS / 32];
    for (int j = 0; j < COLS / 32; ++j)
      biases[j] = first ? 0.0f : b[min(outputs - 1, left + 32 * j + lane)];
    __builtin_assume(turns > 0);
    for (int turn = 0; turn < turns; ++turn) {
      wait_for_groups<STAGES - 2>();
      __syncwarp();
      Split a[4][4];
      for (int e = 0; e < 16; ++e)
        a[e / 4][e % 4] = split(tiles[turn % STAGES][e % 2 * 8 + g][e / 2 * 4 + t + early]);
      request(turn + STAGES - 1);
      pipeline.await(turn);
      start_product(part, a, stages[turn % STAGES]);
      finish_product(sums, part);
      pipeline.release(turn);
    }

    // A lane's sums are scattered, so they change hands before they are stored.
    auto results = reinterpret_cast<float(*)[COLS + 8]>(tiles);
    __syncwarp();
#pragma unroll
    for (int i = 0; i < COLS / 2; i += 2)
      *reinterpret_cast<float2*>(&results[g + i % 4 * 4][i / 4 * 8 + 2 * t]) =
          {sums[i], sums[i + 1]};
    __syncwarp();
    y += blockIdx.z * batch * outputs + left + lane;
#pragma unroll 2
    for (int row = 0; row < rows; ++row)
#pragma unroll
      for (int j = 0; j < COLS / 32; ++j)
        if (left + 32 * j + lane < outputs)
          y[(top + 4 * row) * outputs + 32 * j] = results[row][32 * j + lane] + biases[j];
  }
}
