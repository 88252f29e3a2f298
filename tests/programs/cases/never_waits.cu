#include <cstdio>

__global__ void hello(int n) { printf("kernel %d\n", n); }

int main() {
  hello<<<1, 1>>>(1);
  puts("launched");
  cudaDeviceSynchronize();
  hello<<<1, 1>>>(2);  // race
  puts("leaving");
}
