// Each block counts in shared memory first.
__global__ void count_positives(const float* x, int* count, int n) {
  __shared__ int found;
  if (threadIdx.x == 0) found = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    if (x[i] > 0.0f) atomicAdd(&found, 1);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(count, found);
}
