// High halves, 24-bit and widening products, halving adds and absolute differences.
__global__ void products(const int* x, const int* y, int* out, long long* wide) {
  int t = threadIdx.x, a = x[t], b = y[t];
  out += 12 * t;
  out[0] = __mulhi(a, b);
  out[1] = __mul24(a, b);
  out[2] = __umul24(a, b);
  out[3] = __hadd(a, b);
  out[4] = __rhadd(a, b);
  out[5] = __uhadd(a, b);
  out[6] = __urhadd(a, b);
  out[7] = __sad(a, b, t);
  out[8] = __usad(a, b, t);
  out[9] = min((unsigned)a, (unsigned)b);
  out[10] = abs(a | 1);
  out[11] = __vimax3_s32(a, b, t);
  wide[2 * t] = (long long)a * b + t;
  wide[2 * t + 1] = (unsigned long long)(unsigned)a * (unsigned)b;
}
