// 128-bit sums, products, shifts and remainders, which need carry chains.
__global__ void huge(const unsigned long long* x, const unsigned long long* y, unsigned long long* out) {
  using u128 = unsigned __int128;
  int t = threadIdx.x;
  unsigned long long a = x[t], b = y[t];
  u128 joined = (u128)a << 64 | b, product = (u128)a * b;
  u128 results[] = {joined + product, product - joined, joined * product, joined >> (4 * t + 1),
                    product % (b >> 3 | 5), (u128)((__int128)joined / (t + 2))};
  for (int i = 0; i < 6; ++i) {
    out[12 * t + 2 * i] = results[i];
    out[12 * t + 2 * i + 1] = results[i] >> 64;
  }
}
