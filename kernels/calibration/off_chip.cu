// L2 and DRAM. `mask` keeps the addresses within a window, whose size decides which of the two serves them.
__device__ unsigned scrambled(unsigned i) {
  i *= 0x9e3779b1;
  return (i ^ i >> 15) * 0x85ebca6b >> 4;
}

template <bool SCATTERED>
__device__ unsigned place(int round, unsigned mask) {
  unsigned i = (round * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
  return (SCATTERED ? scrambled(i) : i) & mask;
}

template <bool SCATTERED>
__global__ void read(const float4* x, float* out, unsigned mask, int rounds) {
  float sum = 0;
#pragma unroll 8
  for (int round = 0; round < rounds; ++round) {
    float4 v = __ldcg(x + place<SCATTERED>(round, mask));
    sum += v.x + v.y + v.z + v.w;
  }
  if (sum == 1) *out = sum;
}

template <bool SCATTERED>
__global__ void write(float* x, float* out, unsigned mask, int rounds) {
#pragma unroll 8
  for (int round = 0; round < rounds; ++round) x[place<SCATTERED>(round, mask)] = round;
}

template <bool SCATTERED>
__global__ void add(float* x, float* out, unsigned mask, int rounds) {
#pragma unroll 8
  for (int round = 0; round < rounds; ++round) atomicAdd(x + place<SCATTERED>(round, mask), 1.f);
}

__global__ void copy(float4* x, unsigned half) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  x[half + i] = x[i];
}

// Each thread has one load in flight at a time.
__global__ void copy_in_turns(float* x, unsigned half, int rounds) {
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) x[half + place<false>(round, ~0u)] = x[place<false>(round, ~0u)];
}

// x holds zeros, but each load must arrive before the next address is known.
template <bool SKIPS_L1>
__global__ void chase(const unsigned* x, float* out, unsigned mask, int rounds) {
  unsigned loaded = 0;
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) {
    const unsigned* at = x + (round * 1056 & mask) + loaded;
    loaded = SKIPS_L1 ? __ldcg(at) : *at;
  }
  if (loaded == 1) *out = 1;
}
