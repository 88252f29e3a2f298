// Loads and stores with every cache hint, and a prefetch.
__global__ void hinted(const float* __restrict__ x, const int4* quads, const unsigned char* bytes,
                       float* y, int4* quads_out) {
  int t = threadIdx.x, n = blockDim.x;
  asm volatile("prefetch.global.L2 [%0];" ::"l"(x + n + t));
  __stcg(y + t, __ldg(x + t) + __ldcs(x + n + t));
  __stcs(y + n + t, __ldca(x + t) - __ldcg(x + n + t));
  __stwt(y + 2 * n + t, __ldlu(x + 2 * n + t));
  __stwb(y + 3 * n + t, __ldcv(x + t) + __ldg(bytes + t));
  float streamed;
  asm("ld.global.nc.L1::no_allocate.L2::128B.f32 %0, [%1];" : "=f"(streamed) : "l"(x + t));
  y[4 * n + t] = streamed;
  __stcs(quads_out + t, __ldg(quads + n - 1 - t));
}
