// The formula as it is written: all the scores, their softmax, and the weighted values. The
// scores are a length x length matrix for each head, which goes out to memory and comes back.
#include "common/block_reduce.cuh"
#include "common/float_x.cuh"

__global__ void score(const floatX* q, const floatX* k, float* scores, int length, int depth,
                      int causal) {
  int key = blockIdx.x * blockDim.x + threadIdx.x, query = blockIdx.y * blockDim.y + threadIdx.y;
  if (key >= length || query >= length) return;
  int head = blockIdx.z * length;
  float sum = 0.0f;
  for (int d = 0; d < depth; ++d)
    sum += float(q[(head + query) * depth + d]) * float(k[(head + key) * depth + d]);
  scores[(head + query) * length + key] = causal && key > query ? -INFINITY : sum * rsqrtf(depth);
}

__global__ void softmax(float* scores, int length) {
  scores += blockIdx.x * length;
  float peak = -INFINITY, sum = 0.0f;
  for (int i = threadIdx.x; i < length; i += blockDim.x) peak = fmaxf(peak, scores[i]);
  peak = block_reduce(peak, -INFINITY, Larger());
  for (int i = threadIdx.x; i < length; i += blockDim.x) sum += expf(scores[i] - peak);
  sum = block_reduce(sum, 0.0f, Add());
  for (int i = threadIdx.x; i < length; i += blockDim.x) scores[i] = expf(scores[i] - peak) / sum;
}

__global__ void weigh(const float* scores, const floatX* v, floatX* o, int length, int depth) {
  int d = blockIdx.x * blockDim.x + threadIdx.x, query = blockIdx.y * blockDim.y + threadIdx.y;
  if (d >= depth || query >= length) return;
  int head = blockIdx.z * length;
  float sum = 0.0f;
  for (int key = 0; key < length; ++key)
    sum += scores[(head + query) * length + key] * float(v[(head + key) * depth + d]);
  o[(head + query) * depth + d] = sum;
}
