#include <cstdio>

int main() {
  float* x = nullptr;
  cudaMalloc(&x, size_t(1) << 45);  // argument
  printf("%d\n", x == nullptr);
}
