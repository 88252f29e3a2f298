// Per-byte and per-halfword intrinsics, as image filters use them.
__global__ void simd(const unsigned* x, const unsigned* y, unsigned* out) {
  unsigned a = x[threadIdx.x], b = y[threadIdx.x];
  unsigned results[] = {
      __vadd4(a, b),      __vsub4(a, b),      __vaddus4(a, b),   __vaddss4(a, b),
      __vsubus4(a, b),    __vabsdiffu4(a, b), __vabsdiffs4(a, b), __vavgu4(a, b),
      __vsadu4(a, b),     __vcmpgtu4(a, b),   __vcmpeq4(a, b),   __vsetlts4(a, b),
      __vminu4(a, b),     __vabs4(a),         __vnegss4(a),      __vadd2(a, b),
      __vmaxs2(a, b),     __vminu2(a, b),     __vsubss2(a, b),   __vabsdiffs2(a, b),
      __vhaddu2(a, b),    __vavgs2(a, b),     __vsads2(a, b),    __vcmples2(a, b)};
  for (int i = 0; i < 24; ++i) out[24 * threadIdx.x + i] = results[i];
}
