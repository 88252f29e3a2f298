// With tensor maps the copy engine cuts its boxes from a and b as they lie, so no launch
// need make panels. The third warpgroup only asks for them, and gives its registers to the
// two that multiply, which then have room for one wgmma of 256 columns.
//
// A map's rows must start on multiples of 16 bytes, so ragged ones are padded first.
#include "common/pipeline.cuh"
#include "common/tensor_copy.cuh"
#include "product/aligned_copies.cu"

[[maybe_unused]] constexpr int STAGES = 4, WARPS = THREADS / 32;

// 64 terms of a tile of 128 x COLS.
template <int COLS, bool BY_ROWS>
struct Stage {
  Box<64> a[2], b[COLS / 64];

  __device__ void load(const CUtensorMap& of_a, const CUtensorMap& of_b, int top, int left,
                       int start, Mbarrier& full) {
    full.expect(sizeof(Stage));
    for (int i = 0; i < 2; ++i) a[i].load(of_a, top + 64 * i, start, 0, full);
    for (int i = 0; i < COLS / 64; ++i, left += 64)
      b[i].load(of_b, BY_ROWS ? left : start, BY_ROWS ? start : left, 0, full);
  }

  // Starts this stage's products, and waits for the last stage's. The first clears the sums.
  __device__ void multiply(float (&sums)[COLS / 2], int start) {
    begin_products();
#pragma unroll
    for (int d = 0; d < 64; d += 16)
      wgmma<BY_ROWS>(sums, a[threadIdx.x / 128].at(0, d), BY_ROWS ? b->at(0, d) : b->at(d, 0),
                     start + d > 0);
    await_earlier_products();
  }
};

template <int COLS, bool BY_ROWS>
__global__ void __launch_bounds__(THREADS + 128, 1)
boxed_product(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
              const floatX* bias, floatX* c, int m, int n, int k) {
  extern __shared__ __align__(1024) char space[];
  auto stages = reinterpret_cast<Stage<COLS, BY_ROWS>*>(space);
  __shared__ Pipeline<STAGES> pipeline;
  pipeline.init(1, WARPS);
  __syncthreads();
  int top = blockIdx.y * 128, left = blockIdx.x * COLS;
  __builtin_assume(k > 0);

  if (threadIdx.x >= THREADS) {
    lower_registers_to<40>();
    for (int turn = 0; 64 * turn < k && threadIdx.x == THREADS; ++turn)
      stages[turn % STAGES].load(a, b, top, left, 64 * turn, pipeline.to_fill(turn));
  } else {
    raise_registers_to<232>();
    float sums[COLS / 2] = {};
    for (int turn = 0; 64 * turn < k; ++turn) {
      pipeline.await(turn);
      stages[turn % STAGES].multiply(sums, 64 * turn);
      if (turn > 0) pipeline.release(turn - 1);
    }
    await_groups<0>(), pin(sums);
#pragma unroll
    for (int j = 0; j < COLS / 8; ++j)
      store_sums(&sums[4 * j], bias, c, m, n, top + threadIdx.x / 32 * 16, left + 8 * j);
  }
}
