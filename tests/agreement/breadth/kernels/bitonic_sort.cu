// Each block sorts its keys with a bitonic network in shared memory.
__global__ void sort(float* keys) {
  __shared__ float tile[128];
  int t = threadIdx.x;
  tile[t] = keys[blockIdx.x * 128 + t];
  __syncthreads();
  for (int run = 2; run <= 128; run *= 2)
    for (int gap = run / 2; gap > 0; gap /= 2) {
      int partner = t ^ gap;
      bool ascending = (t & run) == 0;
      if (partner > t && (tile[t] > tile[partner]) == ascending) {
        float held = tile[t];
        tile[t] = tile[partner];
        tile[partner] = held;
      }
      __syncthreads();
    }
  keys[blockIdx.x * 128 + t] = tile[t];
}
