// One instruction, again and again. Eight chains in every warp of a full card show its rate, and one chain its latency.
struct Float {
  float v;
  __device__ void step(float a) { v = v * a + a; }
};

struct Integer {
  unsigned v;
  __device__ void step(float a) { v = __funnelshift_l(v, v, __float_as_uint(a)); }
};

struct Double {
  double v;
  __device__ void step(float a) { v = v * v + v; }
};

struct Special {
  float v;
  __device__ void step(float) { asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(v)); }
};

// 16 x 8 x 16 multiply-adds, in two halves on a T4.
struct Tensor {
  float v, b, c, d;
  __device__ void step(float a) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"
        : "+f"(v), "+f"(b), "+f"(c), "+f"(d) : "r"(__float_as_uint(a)));
#else
    for (int half = 0; half < 2; ++half)
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, {%4}, {%0,%1,%2,%3};"
          : "+f"(v), "+f"(b), "+f"(c), "+f"(d) : "r"(__float_as_uint(a)));
#endif
  }
};

template <class Pipe, int CHAINS>
__global__ void repeat(float* out, float a, int rounds) {
  Pipe chains[CHAINS] = {};
  for (int chain = 0; chain < CHAINS; ++chain) chains[chain].v = threadIdx.x + chain;
#pragma unroll 32
  for (int round = 0; round < rounds; ++round)
    for (Pipe& chain : chains) chain.step(a);
  float sum = 0;
  for (Pipe& chain : chains) sum += chain.v;
  if (sum == a) *out = sum;
}
