// Adds the policies of Thrust's CUDA system. The host runs the algorithm, so it first waits for the stream.
#pragma once
#include_next <thrust/execution_policy.h>
#include <cuda_runtime_api.h>

THRUST_NAMESPACE_BEGIN
namespace cuda {
struct par_t : device_execution_policy<par_t> {
  par_t on(cudaStream_t stream) const { return cudaStreamSynchronize(stream), *this; }
};
static const par_t par{}, par_nosync{};
}  // namespace cuda
THRUST_NAMESPACE_END
