// Every 32-bit atomic, on shared and on global memory. Each cell's final value is independent of order.
__device__ __forceinline__ void update(int* cells, int value) {
  unsigned* bits = (unsigned*)cells;
  atomicAdd(&cells[0], value);
  atomicSub(&cells[1], value);
  atomicMin(&cells[2], value);
  atomicMax(&cells[3], value);
  atomicMin(&bits[4], value);
  atomicMax(&bits[5], value);
  atomicAnd(&bits[6], ~(1u << (value & 14)));
  atomicOr(&bits[7], 1u << (value & 21));
  atomicXor(&bits[8], value);
  atomicInc(&bits[9], 36);
  atomicDec(&bits[10], 22);
  // Each value swapped in is either swapped out or left behind, so the two cells have a fixed sum.
  atomicAdd(&cells[12], atomicExch(&cells[11], value));
}

__global__ void atomics(const int* x, int* cells, int* shared_out) {
  __shared__ int staged[13];
  int t = threadIdx.x;
  if (t < 13) staged[t] = 1000 + t;
  __syncthreads();
  update(staged, x[t]);
  update(cells, x[t]);
  __syncthreads();
  if (t < 11) shared_out[t] = staged[t];
  if (t == 11) {
    shared_out[t] = (unsigned)staged[11] + staged[12];
    atomicAdd(&cells[12], atomicExch(&cells[11], 0));
  }
}
