// Four-way and two-way dot products of packed bytes and shorts, signed and unsigned.
__global__ void dots(const int* x, const int* y, int* out) {
  int t = threadIdx.x, a = x[t], b = y[t];
  unsigned u = a, v = b;
  out += 7 * t;
  out[0] = __dp4a(a, b, -t);
  out[1] = __dp4a(u, v, u);
  out[2] = __dp2a_lo(a, b, t);
  out[3] = __dp2a_hi(a, b, t);
  out[4] = __dp2a_lo(u, v, 7u);
  out[5] = __dp2a_hi(u, v, v);
  asm("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(out[6]) : "r"(u), "r"(b), "r"(t));
}
