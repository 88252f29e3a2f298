// Sound: a partial warp shuffles under its ballot, and only from lanes that take part.
__global__ void running_sum(const int* x, int* y, int n) {
  int t = threadIdx.x, lane = t % 32;
  unsigned present = __ballot_sync(0xffffffff, t < n);
  if (t >= n) return;
  int sum = x[t];
  for (int gap = 1; gap < 32; gap *= 2) {
    int earlier = __shfl_up_sync(present, sum, gap);
    if (lane >= gap) sum += earlier;
  }
  y[t] = sum;
}
