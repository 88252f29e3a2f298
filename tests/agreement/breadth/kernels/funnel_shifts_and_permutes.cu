// Funnel shifts that wrap and clamp, byte permutes with run-time selectors, and bit searches.
__global__ void shuffle_bits(const unsigned* x, const unsigned* y, unsigned* out) {
  unsigned t = threadIdx.x, low = x[t], high = y[t];
  out += 10 * t;
  out[0] = __funnelshift_l(low, high, t);
  out[1] = __funnelshift_lc(low, high, t);
  out[2] = __funnelshift_r(low, high, t);
  out[3] = __funnelshift_rc(low, high, t);
  out[4] = __byte_perm(low, high, (low ^ high >> 7) & 0x7777);
  out[5] = __byte_perm(low, 0, 0x0123);
  out[6] = __ffs(low);
  out[7] = 31 - __clz(high);
  out[8] = __fns(low, t & 31, (int)(t % 7) - 3);
  out[9] = (low >> 5 & 0x7ff) | (high & ~0x7ffu);
}
