// A work-efficient exclusive scan, padded against bank conflicts.
__device__ int padded(int i) { return i + i / 32; }

__global__ void scan(const int* x, int* out, int n) {
  extern __shared__ int tree[];
  int t = threadIdx.x;
  for (int i = t; i < n; i += blockDim.x) tree[padded(i)] = x[i];
  for (int stride = 1; stride < n; stride *= 2) {
    __syncthreads();
    int right = 2 * stride * (t + 1) - 1;
    if (right < n) tree[padded(right)] += tree[padded(right - stride)];
  }
  if (t == 0) tree[padded(n - 1)] = 0;
  for (int stride = n / 2; stride > 0; stride /= 2) {
    __syncthreads();
    int right = 2 * stride * (t + 1) - 1;
    if (right < n) {
      int left = tree[padded(right - stride)];
      tree[padded(right - stride)] = tree[padded(right)];
      tree[padded(right)] += left;
    }
  }
  __syncthreads();
  for (int i = t; i < n; i += blockDim.x) out[i] = tree[padded(i)];
}
