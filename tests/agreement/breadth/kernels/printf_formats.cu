// One thread prints with many formats, and every thread passes an assert.
#include <cassert>
#include <cstdio>

__global__ void report(const int* n, const float* x, int* out) {
  int t = threadIdx.x;
  assert(n[t] >= -1000 && n[t] < 1000);
  out[t] = 2 * n[t];
  if (t != 5) return;
  long long big = n[2] * 10000000000LL;
  printf("plain text, 100%%\n");
  printf("%d %i %u|%6d|%-6d|%06d|%+d|% d\n", n[0], n[1], -t, n[2], n[3], n[4], t, t);
  printf("%x %#X %08x %o %hd\n", -t, 255 * t, t, 8 * t, (short)(t * 7000));
  printf("%c%c %lld %llu %llx %lu\n", 'a' + t, '!', big, 1ull << (58 + t), big, (unsigned long)t);
  printf("%f %.2f %10.3f %-9.1f| %e %.3E %g %g\n", x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7] * 1e-9);
  printf("%f %f %.0f %.0f\n", sqrtf(fabsf(x[0])), -t * INFINITY, t / 2.0, t * 0.7);
  printf("%s|%8s|%-8s|%.3s\n", "lane", "warp", t & 1 ? "odd" : "even", "truncated");
}
