// 64-bit atomics on shared and global memory, in block and system scope, and a 16-bit compare-and-swap.
__global__ void atomics(const unsigned long long* x, unsigned long long* cells, unsigned short* counter) {
  __shared__ unsigned long long sum, largest;
  unsigned long long value = x[blockIdx.x * blockDim.x + threadIdx.x];
  if (threadIdx.x == 0) sum = largest = 0;
  __syncthreads();
  atomicAdd_block(&sum, value);
  atomicMax(&largest, value >> 1);
  atomicMin((long long*)&cells[2], (long long)value);
  atomicXor(&cells[3], value);
  atomicOr(&cells[4], 1ull << (value & 45));
  atomicAnd(&cells[5], ~(1ull << (value & 54)));
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd_system(&cells[0], sum), atomicMax(&cells[1], largest);
  if (threadIdx.x == 1) atomicExch(&cells[6 + blockIdx.x], value);
  unsigned short seen = 0, expected;
  do {
    expected = seen;
    seen = atomicCAS(&counter[1], expected, (unsigned short)(expected + 1001));
  } while (seen != expected);
}
