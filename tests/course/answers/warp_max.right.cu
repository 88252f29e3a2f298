// An election by votes: while some lane has more than the leader, the first such lane takes the lead.
__global__ void warp_max(const float* x, float* largest, int rows, int cols) {
  const unsigned thread = 128 * blockIdx.x + threadIdx.x, warp = thread >> 5;
  if (warp < rows) {
    const float *begin = x + (size_t)warp * cols, *end = begin + cols;
    float leader = *begin, own = leader;
    for (const float* at = begin + (thread & 31); at < end; at += 32) own = *at > own ? *at : own;
    while (unsigned ahead = __ballot_sync(~0u, own > leader)) leader = __shfl_sync(~0u, own, __ffs(ahead) - 1);
    if ((thread & 31) == 31) largest[warp] = leader;
  }
}
