// Library functions whose results are exactly defined: remainders, exponents and neighbours.
template <class Real> __device__ void split(Real a, Real b, int shift, Real* out, int* exponents) {
  out[0] = fmod(a, b);
  out[1] = remainder(a, b);
  out[2] = frexp(a, &exponents[0]);
  out[3] = ldexp(a, shift);
  out[4] = modf(a, &out[5]);
  out[6] = nextafter(a, b);
  out[7] = fdim(a, b);
  out[8] = logb(a);
  exponents[1] = ilogb(a);
}

__global__ void exact(const float* x, const double* y, float* floats, double* doubles, int* exponents) {
  int t = threadIdx.x, partner = (t * 7 + 11) % blockDim.x;
  split(x[t], x[partner], 5 * t - 160, floats + 9 * t, exponents + 4 * t);
  split(y[t], y[partner], 35 * t - 1100, doubles + 9 * t, exponents + 4 * t + 2);
}
