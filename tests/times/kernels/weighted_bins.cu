__global__ void k(const int* bin, const float* weight, float* sums, int n) {
  __shared__ float own[1024];
  for (int j = threadIdx.x; j < 1024; j += blockDim.x) own[j] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd((PRIVATE ? own : sums) + bin[i], weight[i]);
  __syncthreads();
  for (int j = threadIdx.x; PRIVATE && j < 1024; j += blockDim.x) atomicAdd(sums + j, own[j]);
}
