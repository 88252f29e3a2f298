// 8- and 16-bit arithmetic: sign and zero extension, wrapping, clamping and division.
__global__ void narrow(const signed char* bytes, const short* shorts, signed char* byte_out,
                       short* short_out, long long* wide_out) {
  int t = threadIdx.x;
  signed char a = bytes[t], b = bytes[t + blockDim.x];
  short p = shorts[t], q = shorts[t + blockDim.x];
  byte_out += 4 * t, short_out += 6 * t, wide_out += 3 * t;
  byte_out[0] = a * b;
  byte_out[1] = max(-128, min(127, a + b));
  byte_out[2] = (unsigned char)a / ((unsigned char)b | 1);
  byte_out[3] = a >> (t & 7);
  short_out[0] = p - q;
  short_out[1] = p * q >> 15;
  short_out[2] = (unsigned short)p % ((unsigned short)q | 1);
  short_out[3] = p / 10;
  short_out[4] = p < q ? a : (unsigned char)b;
  short_out[5] = (unsigned short)p << 8 | (unsigned short)p >> 8;
  wide_out[0] = a;
  wide_out[1] = (unsigned short)p;
  wide_out[2] = (long long)p * (unsigned char)b;
}
