__global__ void k(const int* keys, int* found, int size) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, at = i % size;
  for (int hop = 0; hop < 16; ++hop) at = keys[at];
  found[i] = at;
}
