#include "layer.cuh"

float weights[FILTERS][CHANNELS][TAPS][TAPS];

float expected(const float* image, int filter, int row, int col) {
  float sum = 0;
  for (int c = 0; c < CHANNELS; ++c)
    for (int r = max(0, row - 1); r <= min(SIDE - 1, row + 1); ++r)
      for (int k = max(0, col - 1); k <= min(SIDE - 1, col + 1); ++k)
        sum += weights[filter][c][r - row + 1][k - col + 1] * image[c * PIXELS + r * SIDE + k];
  return sum;
}

int main() {
  constexpr int IN = CHANNELS * PIXELS, OUT = FILTERS * PIXELS;
  float *images, *results, *x, *y;
  check(cudaMallocHost(&images, IMAGES * IN * sizeof(float)));
  check(cudaMallocHost(&results, IMAGES * OUT * sizeof(float)));
  check(cudaMalloc(&x, IMAGES * IN * sizeof(float)));
  check(cudaMalloc(&y, IMAGES * OUT * sizeof(float)));
  for (int i = 0; i < IMAGES * IN; ++i) images[i] = i % 7 - 3;
  for (int i = 0; i < sizeof weights / sizeof(float); ++i) (&weights[0][0][0][0])[i] = i % 5 - 2;
  check(cudaMemcpyToSymbol(filters, weights, sizeof weights));
  cudaStream_t streams[IMAGES];
  for (int i = 0; i < IMAGES; ++i) {
    check(cudaStreamCreate(&streams[i]));
    check(cudaMemcpyAsync(x + i * IN, images + i * IN, IN * sizeof(float), cudaMemcpyHostToDevice, streams[i]));
    convolve<<<dim3(SIDE, SIDE, FILTERS), dim3(TAPS, TAPS, CHANNELS), 0, streams[i]>>>(x + i * IN, y + i * OUT);
    check(cudaGetLastError());
    check(cudaMemcpyAsync(results + i * OUT, y + i * OUT, OUT * sizeof(float), cudaMemcpyDeviceToHost, streams[i]));
  }
  int wrong = 0;
  for (int i = 0; i < IMAGES; ++i) {
    check(cudaStreamSynchronize(streams[i]));
    for (int at = 0; at < OUT; ++at)
      wrong += results[i * OUT + at] != expected(images + i * IN, at / PIXELS, at / SIDE % SIDE, at % SIDE);
  }
  printf("%d of %d wrong\n", wrong, IMAGES * OUT);
  cudaFree(x), cudaFree(y), cudaFreeHost(images), cudaFreeHost(results);
  return wrong > 0;
}
