// An index from the data runs past a local array.
__global__ void look_up(const int* x, int* y) {
  int t = threadIdx.x, powers[10];
  for (int i = 0; i < 10; ++i) powers[i] = t << i;
  y[t] = powers[x[t]];  // fault
}
