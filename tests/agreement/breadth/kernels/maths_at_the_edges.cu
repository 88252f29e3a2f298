// What the maths library returns for zeros, infinities, NaN, subnormals and arguments outside its domain.
__global__ void edges(const float* x, float* out) {
  int t = threadIdx.x;
  float v = x[t], other = x[(t * 5 + 3) % blockDim.x];
  float results[] = {expf(v),  logf(v),  sqrtf(v),         rsqrtf(v),      sinf(v),         tanhf(v),
                     acosf(v), cbrtf(v), atan2f(v, other), powf(v, other), hypotf(v, other), erff(v)};
  for (int i = 0; i < 12; ++i) out[12 * t + i] = results[i];
}
