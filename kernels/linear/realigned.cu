// Padding rows of 785 in a launch of its own is half of a small layer's time. But every eighth
// row starts as far past a 16-byte boundary, so a tensor map can reach those, from that many
// elements early. Each warp takes every eighth row of x and of w, and shifts the early elements
// out as it reads: x into its registers, and w into the panel that both warpgroups share.
//
// Slower where rows are aligned already. Slower too with several waves of tiles, where each
// shifts again what padding would shift once.
#include "common/tensor_copy.cuh"

[[maybe_unused]] constexpr int STAGES = 3, WARPS = THREADS / 32, TERMS = 64, PITCH = TERMS + 8;

// A matrix, as rows that each hold eight of its own. The last of those may be short, so the
// warps that have a part in it use a map that is taller, and ends where the matrix does.
__device__ void load(void* to, const CUtensorMap& wide, const CUtensorMap& tall, int rows,
                     int row, int col, Mbarrier& full) {
  const CUtensorMap* map = row % 8 < rows % 8 ? &tall : &wide;
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
               "[%0], [%1, {%2, %3}], [%4];"
               :: "r"(unsigned(__cvta_generic_to_shared(to))), "l"(map), "r"(col), "r"(row / 8),
                  "r"(full.address()) : "memory");
}

// A warp's 16 rows of x, and then its rows of w.
template <int COLS>
struct alignas(128) Stage {
  floatX rows[16 + COLS / 8][PITCH];

  // Two neighbours. From an odd column they lie in two words.
  __device__ unsigned pair(int row, int early, int word) const {
    const unsigned* at = reinterpret_cast<const unsigned*>(rows[row]) + early / 2 + word;
    return __funnelshift_r(at[0], early % 2 ? at[1] : 0, early % 2 * 16);
  }
};

template <int COLS>
__global__ void __launch_bounds__(THREADS, 1)
linear(const __grid_constant__ CUtensorMap x_wide, const __grid_constant__ CUtensorMap x_tall,
       const __grid_constant__ CUtensorMap w_wide, const __grid_constant__ CUtensorMap w_tall,
       const floatX* b, floatX* y, int batch, int inputs, int outputs) {
  extern __shared__ __align__(1024) char space[];
  __shared__ Mbarrier full[WARPS][STAGES];
  __shared__ float biases[COLS];
  int warp = __shfl_sync(0xffffffff, threadIdx.x / 32, 0), lane = threadIdx.x % 32;
  int g = lane / 4, t = lane % 4, early = unsigned(warp * inputs) % 8;
  // Blocks that share rows of w are neighbours, so that they ask for them at about one time.
  int top = blockIdx.x * 128 + warp, left = blockIdx.y * COLS;
  int samples = min(16, (batch + 7) / 8);  // in a box: the copy engine is slow to fill with zeros
  auto panels = reinterpret_cast<Panel*>(space);
  auto stages = reinterpret_cast<Stage<COLS>*>(panels + 2) + warp * STAGES;
  if (lane < STAGES) full[warp][lane].init(1);
  __syncwarp();

  auto request = [&](int turn) {
    if (lane > 0 || turn * TERMS >= inputs) return;
    auto& rows = stages[turn % STAGES].rows;
    Mbarrier& landed = full[warp][turn % STAGES];
    int col = warp * inputs - early + turn * TERMS;
    landed.expect((samples + COLS / 8) * sizeof rows[0]);
    load(rows[16], w_wide, w_tall, outputs, left + warp, col, landed);
    load(rows[0], x_wide, x_tall, batch, top, col, landed);
  };
#pragma unroll 1
  for (int turn = 0; turn < STAGES; ++turn) request(turn);

  floatX bias = b[min(outputs - 1, left + int(threadIdx.x % COLS))];
  float sums[COLS / 2] = {};
  __builtin_assume(inputs > 0);
#pragma unroll 1
  for (int turn = 0; turn * TERMS < inputs; ++turn) {
    Stage<COLS>& stage = stages[turn % STAGES];
    Panel& panel = panels[turn % 2];
    full[warp][turn % STAGES].wait(turn / STAGES);
    if (int terms = inputs - turn * TERMS; terms < TERMS) {  // what follows is another row's
      for (int term = terms + lane; term < TERMS; term += 32)
        for (auto& row : stage.rows) row[early + term] = 0.0f;
      __syncwarp();
    }
    unsigned weights[COLS / 8], a[4][4];
#pragma unroll
    for (int r = 0; r < COLS / 8; ++r) weights[r] = stage.pair(16 + r, early, lane);
#pragma unroll
    for (int r = 0; r < COLS / 8; ++r)
      *reinterpret_cast<unsigned*>(panel.at(warp, 2 * lane) + 8 * 64 * r) = weights[r];

    await_groups<0>(), pin(sums);  // the last turn's products read a
#pragma unroll
    for (int e = 0; e < 16; ++e)
      a[e / 4][e % 4] = stage.pair(min(samples - 1, g + e % 2 * 8), early, e / 2 * 4 + t);
#pragma unroll
    for (int e = 0; e < 16; ++e) asm volatile("" : "+r"(a[e / 4][e % 4]));
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    begin_products();
#pragma unroll
    for (int step = 0; step < 4; ++step) wgmma<true>(sums, a[step], panel.values[0] + 16 * step);
    close_products();
    request(turn + STAGES);
  }

  if (threadIdx.x < COLS) biases[threadIdx.x] = bias;
  __syncthreads();
  await_groups<0>(), pin(sums);
  // A lane's sums are scattered, so they change hands before they are stored.
  auto results = reinterpret_cast<floatX(*)[COLS + 8]>(stages);
#pragma unroll
  for (int i = 0, col = 2 * t; i < COLS / 2; i += 2, col = i / 4 * 8 + 2 * t)
    *reinterpret_cast<unsigned*>(&results[g + i % 4 * 4][col]) =
        paired(sums[i] + biases[col], sums[i + 1] + biases[col + 1]);
  __syncwarp();
  auto store = [&](auto piece) {
    using Piece = decltype(piece);
    constexpr int WIDTH = sizeof piece / sizeof(floatX);
#pragma unroll 6
    for (int at = lane * WIDTH; at < 16 * COLS; at += 32 * WIDTH)
      if (int row = at / COLS, col = at % COLS; top + 8 * row < batch && left + col < outputs)
        *reinterpret_cast<Piece*>(y + (top + 8 * row) * outputs + left + col) =
            *reinterpret_cast<Piece*>(&results[row][col]);
  };
  if (outputs % 8 == 0) store(uint4());
  else store(floatX());
}
