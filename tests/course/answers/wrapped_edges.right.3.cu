// Clamps the window to the image, and zeroes the weights of pixels that stand in for padding. Nine lanes hold those.
__global__ void wrapped_edges(const float* x, const float* filter, float* y, int height, int width) {
  const int2 at = make_int2(32 * blockIdx.x + threadIdx.x, 8 * blockIdx.y + threadIdx.y);
  const float held = filter[threadIdx.x % 9];
  float out = 0;
#pragma unroll
  for (int tap = 0; tap < 9; ++tap) {
    const int2 wanted = make_int2(at.x + tap % 3 - 1, at.y + tap / 3 - 1);
    const int2 got = make_int2(min(max(wanted.x, 0), width - 1), min(max(wanted.y, 0), height - 1));
    out += __shfl_sync(~0u, held, tap) * (got.x == wanted.x && got.y == wanted.y) * x[got.x + width * got.y];
  }
  if (at.x < width && at.y < height) y[at.x + width * at.y] = out;
}
