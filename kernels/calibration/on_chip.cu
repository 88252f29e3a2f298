// Shared memory and L1, which are one array of banks.
__global__ void read_shared(float* out, int rounds) {
  __shared__ volatile float tile[2048];
  float sum = 0;
#pragma unroll 32
  for (int round = 0; round < rounds; ++round) sum += tile[threadIdx.x + round % 32 * 32];
  if (sum == 1) *out = sum;
}

__global__ void chase_shared(float* out, int rounds) {
  __shared__ unsigned next[32];
  unsigned at = next[threadIdx.x] = 4 * threadIdx.x;
  __syncthreads();
#pragma unroll 32
  for (int round = 0; round < rounds; ++round) at = *(unsigned*)((char*)next + at);
  if (at == 1) *out = at;
}

// Each lane has a bank of its own. Where it has a line of its own too, only the tags can hold a request up.
template <bool SCATTERED>
__global__ void read_l1(const float* x, float* out, int rounds) {
  unsigned lane = threadIdx.x % 32, line = SCATTERED * (lane * 16 + ((threadIdx.x + 1) * threadIdx.x * 0x9e3779b1 >> 28));
  const float* own = x + line * 32 + lane;
  float sum = 0;
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) sum += own[(round & 0x70) * 32 + round % 16 * 32];
  if (sum == 1) *out = sum;
}

// Four lanes meet at each word.
template <class T>
__global__ void add_shared(float* out, T step, int rounds) {
  __shared__ T sums[256];
  sums[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll 8
  for (int round = 0; round < rounds; ++round) atomicAdd(&sums[threadIdx.x / 4 * 4], step);
  __syncthreads();
  if (sums[threadIdx.x] == 1) *out = 1;
}
