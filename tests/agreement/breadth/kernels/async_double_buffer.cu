// Double-buffered cp.async, whose last tile is ragged and filled with zeros.
__device__ void fetch(int4* slot, const int* x, int first, int n) {
  int bytes = 4 * max(0, min(4, n - first));
  unsigned address = __cvta_generic_to_shared(slot);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(x + (bytes ? first : 0)),
               "r"(bytes) : "memory");
  asm volatile("cp.async.commit_group;");
}

__global__ void buffered(const int* x, int* out, int n) {
  __shared__ int4 tiles[2][64];
  int t = threadIdx.x, count = (n + 255) / 256, total = 0;
  fetch(&tiles[0][t], x, 4 * t, n);
  for (int tile = 0; tile < count; ++tile) {
    if (tile + 1 < count) {
      fetch(&tiles[(tile + 1) % 2][t], x, 256 * (tile + 1) + 4 * t, n);
      asm volatile("cp.async.wait_group 1;" ::: "memory");
    } else {
      asm volatile("cp.async.wait_all;" ::: "memory");
    }
    __syncthreads();
    int4 quad = tiles[tile % 2][63 - t];
    total = 2 * total + quad.x + 3 * quad.y + 5 * quad.z + 7 * quad.w;
    __syncthreads();
  }
  out[t] = total;
}
