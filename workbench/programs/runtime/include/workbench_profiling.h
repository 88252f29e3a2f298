// Takes the place of NVTX and the profiler's controls. With no profiler they do nothing, as on a card.
#pragma once
#include <cuda_runtime_api.h>

static inline int nvtxRangePushA(const char*) { return 0; }
static inline int nvtxRangePop(void) { return 0; }
static inline void nvtxMarkA(const char*) {}
#define nvtxRangePush nvtxRangePushA
#define nvtxMark nvtxMarkA
static inline cudaError_t cudaProfilerStart(void) { return cudaSuccess; }
static inline cudaError_t cudaProfilerStop(void) { return cudaSuccess; }
