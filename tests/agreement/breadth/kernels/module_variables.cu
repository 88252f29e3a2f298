// Initialised constant and __device__ variables, a pointer among them, and a string literal.
struct Band { short limit; float gain; };
__constant__ Band bands[3] = {{10, 0.5f}, {40, -2.0f}, {1000, 8.0f}};
__constant__ double offsets[2][2] = {{0.25, -1.0}, {3.0}};
__device__ int primes[8] = {2, 3, 5, 7, 11, 13};
__device__ int* later_primes = &primes[3];
__device__ unsigned visitors;
__device__ float scratch[64];

__global__ void variables(const float* x, float* y, int* z) {
  int t = threadIdx.x, band = 0;
  while (t >= bands[band].limit) ++band;
  scratch[t] = x[t] * bands[band].gain;
  atomicAdd(&visitors, 1);
  __syncthreads();
  y[t] = scratch[63 - t] + offsets[t & 1][t >> 1 & 1];
  z[t] = primes[t % 8] + 100 * later_primes[t % 3] + 10000 * "warp"[t % 5];
  if (t == 0) z[64] = atomicExch(&visitors, 0);
}
