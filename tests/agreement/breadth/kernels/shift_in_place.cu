// The lanes of one warp shift a global array in place.
__global__ void shift(int* x) {
  int next = x[threadIdx.x + 1];  // fault
  x[threadIdx.x] = next;  // fault
}
