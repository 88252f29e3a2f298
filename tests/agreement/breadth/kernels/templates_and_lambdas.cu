// A templated block reduction used with several types and lambdas.
template <int THREADS, class T, class Combine> __device__ T block_reduce(T value, Combine combine) {
  __shared__ T slots[THREADS];
  slots[threadIdx.x] = value;
  __syncthreads();
  for (int half = THREADS / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) slots[threadIdx.x] = combine(slots[threadIdx.x], slots[threadIdx.x + half]);
    __syncthreads();
  }
  return slots[0];
}

struct Best { float value; int index; };

__global__ void __launch_bounds__(64) summarise(const float* x, long long* out, int modulus) {
  int i = blockIdx.x * 64 + threadIdx.x;
  Best best = block_reduce<64>(Best{x[i], i}, [](Best a, Best b) { return b.value > a.value ? b : a; });
  long long product = block_reduce<64>(i + 1LL, [=](auto a, auto b) { return a * b % modulus; });
  if (threadIdx.x == 0) out[2 * blockIdx.x] = best.index, out[2 * blockIdx.x + 1] = product;
}
