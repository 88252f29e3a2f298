// What it costs to start a kernel and a block, and how fast the clock runs.
__global__ void nothing() {}

__global__ void spin(int cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {
  }
}

__global__ void barriers(int rounds) {
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) __syncthreads();
}

// Code that runs once must first be fetched from DRAM.
template <int LENGTH>
__global__ void straight(float* out, float a) {
  float v[4] = {a, 2 * a, 3 * a, 4 * a};
#pragma unroll
  for (int i = 0; i < LENGTH; ++i) v[i % 4] = v[i % 4] * a + a;
  if (v[0] + v[1] + v[2] + v[3] == a) *out = a;
}
