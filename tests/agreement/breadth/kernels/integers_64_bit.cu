// 64-bit products, quotients, shifts and bit counts.
__global__ void wide(const long long* x, const long long* y, long long* out) {
  int t = threadIdx.x;
  long long a = x[t], b = y[t], divisor = b >> (t & 63) | 2;
  unsigned long long u = a, v = b;
  if (divisor == -1) divisor = -3;
  out += 14 * t;
  out[0] = u * v;
  out[1] = __mul64hi(a, b);
  out[2] = __umul64hi(u, v);
  out[3] = a / divisor;
  out[4] = b % divisor;
  out[5] = u / (unsigned long long)divisor;
  out[6] = u % 1000000007ull;
  out[7] = a >> (t & 63);
  out[8] = u << (t & 63) | u >> (-t & 63);
  out[9] = __popcll(u) | __clzll(a) << 8 | __ffsll(a) << 16;
  out[10] = __brevll(u);
  out[11] = min(a, b);
  out[12] = max(u, v);
  out[13] = llabs(a | 1);
}
