// A kernel that shares its name with a host function, and one that takes a reference.
#include <sys/time.h>
#include <cstdio>

struct Tally { int count; };

double seconds_of(struct timeval* time, void*) { return time->tv_sec; }

__global__ void add(Tally& tally, int step) { atomicAdd(&tally.count, step); }

int add(int step) {
  Tally* tally;
  int count;
  cudaMalloc(&tally, sizeof(Tally));
  cudaMemset(tally, 0, sizeof(Tally));
  add<<<2, 8>>>(*tally, step);
  cudaMemcpy(&count, tally, sizeof count, cudaMemcpyDeviceToHost);
  cudaFree(tally);
  return count;
}

int main() { printf("%d\n", add(3)); }
