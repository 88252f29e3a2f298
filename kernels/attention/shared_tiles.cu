// A block takes 32 queries through the keys, 32 at a time, by way of shared memory. A lane
// scores one key against its warp's 8 queries, so each load serves 8 products, and the running
// softmax moves once a tile. A causal block stops at its own diagonal.
#include "common/block_reduce.cuh"
#include "common/float_x.cuh"

constexpr int TILE_ROWS = 32, THREADS = 128, QUERIES = 8;

// Zeros stand in for what lies past the length or the depth.
template <int PITCH>
__device__ void load_tile(float (*tile)[PITCH], const floatX* rows, int count, int depth) {
  constexpr int DEPTH = PITCH - 4;
#pragma unroll 8
  for (int i = threadIdx.x; i < TILE_ROWS * DEPTH; i += THREADS) {
    int row = i / DEPTH, d = i % DEPTH;
    tile[row][d] = row < count && d < depth ? float(rows[row * depth + d]) : 0.0f;
  }
}

__device__ float4 four(const float& first) { return reinterpret_cast<const float4&>(first); }

template <int DEPTH>
__global__ void __launch_bounds__(THREADS)
attention(const floatX* q, const floatX* k, const floatX* v, floatX* o, int length, int depth,
          int causal) {
  // Four floats of padding keep rows aligned, and put each lane's key in other banks.
  __shared__ alignas(16) float queries[TILE_ROWS][DEPTH + 4], tile[TILE_ROWS][DEPTH + 4];
  __shared__ alignas(16) float shares[TILE_ROWS][TILE_ROWS];
  int first = blockIdx.x * TILE_ROWS, own = threadIdx.x / 32 * QUERIES, lane = threadIdx.x % 32;
  int head = blockIdx.y * length * depth;
  load_tile(queries, q + head + first * depth, length - first, depth);

  float sums[QUERIES][DEPTH / 32] = {}, totals[QUERIES] = {}, peaks[QUERIES];
  for (float& peak : peaks) peak = -INFINITY;
  for (int start = 0; start < (causal ? first + 1 : length); start += TILE_ROWS) {
    load_tile(tile, k + head + start * depth, length - start, depth);
    __syncthreads();
    float scores[QUERIES] = {};
#pragma unroll 4
    for (int d = 0; d < DEPTH; d += 4) {
      float4 b = four(tile[lane][d]);
      for (int r = 0; r < QUERIES; ++r) {
        float4 a = four(queries[own + r][d]);
        scores[r] = scores[r] + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
      }
    }
    __syncthreads();

    load_tile(tile, v + head + start * depth, length - start, depth);
#pragma unroll
    for (int r = 0; r < QUERIES; ++r) {
      bool is_seen = start + lane < length && !(causal && start + lane > first + own + r);
      float score = is_seen ? scores[r] * rsqrtf(depth) : -INFINITY;
      float higher = fmaxf(peaks[r], warp_reduce(score, Larger()));
      float rescale = __expf(peaks[r] - higher), share = __expf(score - higher);
      peaks[r] = higher;
      totals[r] = totals[r] * rescale + share;  // of this lane's keys alone, until the end
      for (float& sum : sums[r]) sum *= rescale;
      shares[own + r][lane] = share;
    }
    __syncthreads();

#pragma unroll 2
    for (int key = 0; key < TILE_ROWS; key += 4)
#pragma unroll
      for (int r = 0; r < QUERIES; ++r) {
        float4 p = four(shares[own + r][key]);
        for (int i = 0, d = lane; i < DEPTH / 32; ++i, d += 32)
          sums[r][i] = sums[r][i] + p.x * tile[key][d] + p.y * tile[key + 1][d] +
                       p.z * tile[key + 2][d] + p.w * tile[key + 3][d];
      }
    __syncthreads();
  }

#pragma unroll
  for (int r = 0; r < QUERIES; ++r) {
    float total = warp_reduce(totals[r], Add());
    int query = first + own + r;
    for (int i = 0, d = lane; i < DEPTH / 32; ++i, d += 32)
      if (query < length && d < depth) o[head + query * depth + d] = sums[r][i] / total;
  }
}
