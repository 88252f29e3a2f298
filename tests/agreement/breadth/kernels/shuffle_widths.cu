// All four shuffles at every width, on 32- and 64-bit values.
__global__ void shuffles(const int* x, const double* y, int* narrow, double* wide) {
  constexpr unsigned ALL = 0xffffffff;
  int t = threadIdx.x, value = x[t];
  narrow += 20 * t, wide += 3 * t;
  for (int width = 2; width <= 32; width *= 2, narrow += 4) {
    narrow[0] = __shfl_sync(ALL, value, 5 * t - 7, width);
    narrow[1] = __shfl_up_sync(ALL, value, 3, width);
    narrow[2] = __shfl_down_sync(ALL, value, t % 4, width);
    narrow[3] = __shfl_xor_sync(ALL, value, 5, width);
  }
  wide[0] = __shfl_xor_sync(ALL, y[t], 17);
  wide[1] = __shfl_up_sync(ALL, y[t], 1, 8);
  wide[2] = __longlong_as_double(__shfl_sync(ALL, __double_as_longlong(y[t]), 31 - t % 32));
}
