// Each thread finds its place in two sorted arrays by bisection, then merges a short run.
__global__ void merge(const int* a, const int* b, int* out, int m, int n) {
  int first = 5 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (first >= m + n) return;
  int low = max(0, first - n), high = min(first, m);
  while (low < high) {
    int middle = (low + high) / 2;
    if (a[middle] <= b[first - middle - 1]) low = middle + 1;
    else high = middle;
  }
  int i = low, j = first - low;
  for (int k = first; k < min(first + 5, m + n); ++k)
    out[k] = j >= n || (i < m && a[i] <= b[j]) ? a[i++] : b[j++];
}
