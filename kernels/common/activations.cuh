// The activations, and their derivatives at the same input. ACTIVATION names one.
#pragma once

constexpr float LEAK = 0.01f;

__device__ inline float relu(float x) { return x < 0.0f ? 0.0f : x; }
__device__ inline float leaky_relu(float x) { return x < 0.0f ? LEAK * x : x; }
__device__ inline float sigmoid(float x) { return 1.0f / (1.0f + expf(-x)); }

__device__ inline float relu_derivative(float x) { return x > 0.0f ? 1.0f : 0.0f; }
__device__ inline float leaky_relu_derivative(float x) { return x > 0.0f ? 1.0f : LEAK; }
__device__ inline float sigmoid_derivative(float x) {
  float s = sigmoid(x);
  return s * (1.0f - s);
}
__device__ inline float tanh_derivative(float x) {
  float t = tanhf(x);
  return 1.0f - t * t;
}
