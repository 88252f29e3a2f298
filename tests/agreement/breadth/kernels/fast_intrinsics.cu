// The approximate intrinsics that map to the special function unit.
__global__ void fast(const float* x, float* out) {
  int t = threadIdx.x;
  float v = x[t], size = fabsf(v) + 0.25f, sine, cosine;
  __sincosf(2 * v, &sine, &cosine);
  float results[] = {__sinf(v),    __cosf(v),     __tanf(v / 2),  sine,           cosine,
                     __expf(v),    __exp10f(v),   __logf(size),   __log2f(size),  __log10f(size),
                     __powf(size, v), __fdividef(v, size)};
  for (int i = 0; i < 12; ++i) out[12 * t + i] = results[i];
}
