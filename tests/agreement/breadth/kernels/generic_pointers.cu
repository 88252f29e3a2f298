// One function reads global, static and dynamic shared, local and constant memory through a generic pointer.
__constant__ int fixed[4] = {7, -8, 9, -10};

__device__ __noinline__ int2 inspect(const int* p, int i) {
  return {p[i], (int)(__isGlobal(p) | __isShared(p) << 1 | __isLocal(p) << 2 | __isConstant(p) << 3)};
}

__global__ void generic(const int* x, int2* out) {
  __shared__ int staged[64];
  extern __shared__ int dynamic[];
  int t = threadIdx.x, own[4];
  for (int i = 0; i < 4; ++i) own[i] = t * 10 + i;
  staged[t] = x[t] + 1000;
  dynamic[t] = x[t] + 2000;
  __syncthreads();
  const int* places[] = {x + t / 2, staged + t / 2, dynamic + t / 2, own, fixed};
  out[t] = inspect(places[t % 5], x[t] & 3);
}
