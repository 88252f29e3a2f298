// The most float arithmetic without tensor cores: independent multiply-adds, all in
// registers. a is 1 and b is 0, which the compiler cannot know.

__global__ void multiply_add(const float* x, float a, float b, float* y, int rounds) {
  constexpr int CHAINS = 8;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float values[CHAINS], sum = 0.0f;
  for (int c = 0; c < CHAINS; ++c) values[c] = x[i] * (c + 1);
#pragma unroll 32
  for (int round = 0; round < rounds; ++round)
    for (float& value : values) value = value * a + b;
  for (float value : values) sum += value;
  y[i] = sum;
}
