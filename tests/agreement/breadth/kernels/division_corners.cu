// Zero divisors and the most negative number over -1. C++ leaves them undefined; the card does not trap.
__global__ void divide(const long long* x, const long long* y, int* narrow, long long* wide) {
  int t = threadIdx.x;
  long long a = x[t / 8], b = y[t % 8], other = y[8 + t % 8];
  // The remainders load their own copy of the divisor, or they would be derived from the quotients.
  narrow[4 * t] = (int)a / (int)b;
  narrow[4 * t + 1] = (int)a % (int)other;
  narrow[4 * t + 2] = (unsigned)a / (unsigned)b;
  narrow[4 * t + 3] = (unsigned)a % (unsigned)other;
  wide[4 * t] = a / b;
  wide[4 * t + 1] = a % other;
  wide[4 * t + 2] = (unsigned long long)a / (unsigned long long)b;
  wide[4 * t + 3] = (unsigned long long)a % (unsigned long long)other;
}
