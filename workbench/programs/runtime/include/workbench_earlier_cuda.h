// What courses were written against, and CUDA 13 dropped or changed.
#pragma once
#ifdef __cplusplus

struct __wb_cudaDeviceProp : cudaDeviceProp {
  int clockRate, memoryClockRate, deviceOverlap, kernelExecTimeoutEnabled, computeMode, maxTexture1DLinear;
  int singleToDoublePrecisionPerfRatio, cooperativeMultiDeviceLaunch;
};
cudaError_t cudaGetDeviceProperties(__wb_cudaDeviceProp* properties, int device);
inline cudaError_t cudaChooseDevice(int* device, const __wb_cudaDeviceProp*) { return cudaGetDevice(device); }
#define cudaDeviceProp __wb_cudaDeviceProp

inline cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
inline cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
#if CUDART_VERSION >= 13000
inline cudaError_t cudaMemPrefetchAsync(const void*, size_t, int, cudaStream_t = nullptr) { return cudaSuccess; }
#else  // the header has declared it, with its default
inline cudaError_t cudaMemPrefetchAsync(const void*, size_t, int, cudaStream_t) { return cudaSuccess; }
#endif
inline cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, int) { return cudaSuccess; }

#endif
