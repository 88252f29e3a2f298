// A heap has any number of leaves: node i is the sum of nodes 2i and 2i + 1, and the leaves are nodes 192 to 383.
__global__ void odd_tree(const float* x, const float* y, float* dots, int cols) {
  __shared__ float heap[384];
  const unsigned node = threadIdx.x;
  const float *p = x + blockIdx.x * cols, *q = y + blockIdx.x * cols;
  float& leaf = heap[192 + node] = 0;
  for (int i = cols - 1 - node; i >= 0; i -= 192) leaf = fmaf(p[i], q[i], leaf);
  for (int level = 7; level >= 0; --level) {
    __syncthreads();
    if (node >> level == 1) heap[node] = heap[2 * node] + heap[2 * node + 1];
  }
  if (node == 1) dots[blockIdx.x] = heap[1];
}
