#include <cstdio>

namespace maths {
enum class Sign { plus, minus };
struct Scale {
  float by;
  __device__ float operator()(float x) const { return __fmul_rn(by, x); }
};
template <Sign SIGN, class F, class... Extra>
static __global__ void apply(float* x, F f, Extra... extra) {
  x[threadIdx.x] = (SIGN == Sign::plus ? 1 : -1) * f(x[threadIdx.x]) + (0 + ... + extra);
}
}  // namespace maths

namespace {
__global__ void set(float* x, float value = 2, int = 0) { x[threadIdx.x] = value; }
}
__global__ void bump(float* x) { *x += 1; }
__global__ void bump(int* x) { *x += 1; }
#define LAUNCH(kernel, ...) kernel<<<1, 4>>>(__VA_ARGS__)

int main() {
  float *x, host[4];
  cudaMalloc(&x, sizeof host);
  LAUNCH(set, x);
  maths::apply<maths::Sign::minus> << <1, 4>> >(x, maths::Scale{3}, 1, 0.5);
  bump<<<1, 1>>>(x);
  void (*chosen)(float*) = bump;
  if (x) chosen<<<1, 1>>>(x + 1); else puts("never");
  void* arguments[] = {&x};
  cudaLaunchKernel((void*)chosen, 1, 1, arguments, 0, 0);
  cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost);
  printf("%g %g %g\n", host[0], host[1], host[2]);
  cudaFree(x);
}
