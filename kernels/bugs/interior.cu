// Halves a value once for each interior pixel of a row, which is all but two of them.

__global__ void fade(const float* x, float* y, int width) {
  float value = *x;
  unsigned interior = max(width - 2, 0);
  for (unsigned pixel = 0; pixel < interior; ++pixel) value = 0.5f * value + 1.0f;
  *y = value;
}
