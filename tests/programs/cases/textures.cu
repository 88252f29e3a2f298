#include <cstdio>

__global__ void sample(cudaTextureObject_t flat, cudaTextureObject_t smooth, cudaTextureObject_t wrapped, float* y) {
  float t = threadIdx.x;
  y[threadIdx.x] = tex1Dfetch<float>(flat, 3 * threadIdx.x);
  y[6 + threadIdx.x] = tex2D<float>(smooth, 0.9f * t - 0.3f, 0.55f * t);
  y[12 + threadIdx.x] = tex2D<float>(wrapped, 0.35f * t - 0.4f, 0.3f * t);
}

int main() {
  float host[18], *x, *y;
  for (int i = 0; i < 12; ++i) host[i] = i * i;
  cudaMalloc(&x, 48), cudaMalloc(&y, sizeof host);
  cudaMemcpy(x, host, 48, cudaMemcpyHostToDevice);
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray_t array;
  cudaMallocArray(&array, &format, 4, 3);
  cudaMemcpy2DToArray(array, 0, 0, host, 16, 16, 3, cudaMemcpyHostToDevice);
  cudaResourceDesc linear = {cudaResourceTypeLinear}, image = {cudaResourceTypeArray};
  linear.res.linear = {x, format, 48};
  image.res.array.array = array;
  cudaTextureDesc how = {};
  cudaTextureObject_t flat, smooth, wrapped;
  cudaCreateTextureObject(&flat, &linear, &how, nullptr);
  how.filterMode = cudaFilterModeLinear, how.addressMode[0] = cudaAddressModeClamp, how.addressMode[1] = cudaAddressModeBorder;
  cudaCreateTextureObject(&smooth, &image, &how, nullptr);
  how.filterMode = cudaFilterModePoint, how.normalizedCoords = 1;
  how.addressMode[0] = cudaAddressModeWrap, how.addressMode[1] = cudaAddressModeMirror;
  cudaCreateTextureObject(&wrapped, &image, &how, nullptr);
  sample<<<1, 6>>>(flat, smooth, wrapped, y);
  cudaMemcpy(host, y, sizeof host, cudaMemcpyDeviceToHost);
  for (float each : host) printf("%.0f ", each);
  cudaDestroyTextureObject(flat), cudaFreeArray(array), cudaFree(x), cudaFree(y);
}
