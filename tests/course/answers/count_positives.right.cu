// A vote, and one atomic for each warp.
__global__ void count_positives(const float* x, int* count, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int found = __popc(__ballot_sync(~0u, i < n && x[i] > 0.0f));
  if (threadIdx.x % 32 == 0) atomicAdd(count, found);
}
