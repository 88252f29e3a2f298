// Tree recursion, mutual recursion, and a recursive call that writes to its caller's frame.
__device__ int choose(int n, int k) { return k == 0 || k == n ? 1 : choose(n - 1, k - 1) + choose(n - 1, k); }

__device__ __noinline__ int descend_odd(int n);
__device__ __noinline__ int descend_even(int n) { return n ? descend_odd(n - 1) % 97 * 3 + n : 1; }
__device__ __noinline__ int descend_odd(int n) { return n ? descend_even(n - 1) % 89 * 5 - n : 2; }

__device__ __noinline__ void weigh_digits(int n, int* total) {
  int inner[2] = {0, n % 10};
  if (n >= 10) weigh_digits(n / 10, &inner[n & 1]);
  *total += 2 * inner[0] + inner[1];
}

__global__ void recurse(const int* x, int* out) {
  int t = threadIdx.x, total = 0;
  weigh_digits(x[t], &total);
  out[3 * t] = choose(t % 8, t / 8 % (t % 8 + 1));
  out[3 * t + 1] = descend_even(t % 7);
  out[3 * t + 2] = total;
}
