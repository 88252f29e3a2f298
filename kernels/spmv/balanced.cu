// Every warp takes the same number of nonzeros, wherever their rows begin and end. A search
// finds each one's row, shuffles add up the neighbours that share a row, and the last of them
// adds that to y.
//
// Slower on a small matrix, where the searches cost more than the balance saves.

constexpr int ROUNDS = 8;

__global__ void clear(float* y, int rows) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < rows) y[row] = 0.0f;
}

// The last row from `low` to `high` that starts at or before a nonzero.
__device__ int row_of(int nonzero, const int* starts, int low, int high) {
  while (low < high) {
    int middle = high - (high - low) / 2;
    if (starts[middle] <= nonzero) low = middle; else high = middle - 1;
  }
  return low;
}

__global__ void spmv(const int* starts, const int* columns, const float* values, const float* x,
                     float* y, int rows, int nonzeros) {
  int lane = threadIdx.x % 32, first = (blockIdx.x * blockDim.x + threadIdx.x - lane) * ROUNDS;
  if (first >= nonzeros) return;
  float products[ROUNDS];
#pragma unroll
  for (int round = 0, i = first + lane; round < ROUNDS; ++round, i += 32)
    products[round] = i < nonzeros ? values[i] * x[columns[i]] : 0.0f;

  // One search of all the rows, a round to a lane, leaves each round only a few to search.
  int bound = row_of(first + 32 * min(lane, ROUNDS), starts, 0, rows - 1);
#pragma unroll
  for (int round = 0, i = first + lane; round < ROUNDS; ++round, i += 32) {
    int low = __shfl_sync(0xffffffff, bound, round);
    int row = row_of(i, starts, low, __shfl_sync(0xffffffff, bound, round + 1));
    float sum = products[round];
    for (int distance = 1; distance < 32; distance *= 2) {
      float earlier = __shfl_up_sync(0xffffffff, sum, distance);
      if (__shfl_up_sync(0xffffffff, row, distance) == row && lane >= distance) sum += earlier;
    }
    if (__shfl_down_sync(0xffffffff, row, 1) != row || lane == 31) atomicAdd(&y[row], sum);
  }
}
