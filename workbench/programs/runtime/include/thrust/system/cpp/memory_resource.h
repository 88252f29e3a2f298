// Thrust runs on the host, by its own C++ system. Its device_vector is given managed memory, which kernels can reach.
#pragma once
#include <cuda_runtime_api.h>
#include <thrust/mr/new.h>

#include <new>

THRUST_NAMESPACE_BEGIN
namespace mr {
class workbench_resource final : public memory_resource<> {
 public:
  void* do_allocate(std::size_t bytes, std::size_t = THRUST_MR_DEFAULT_ALIGNMENT) override {
    void* memory = nullptr;
    if (cudaMallocManaged(&memory, bytes, cudaMemAttachGlobal) != cudaSuccess) throw std::bad_alloc();
    return memory;
  }
  void do_deallocate(void* memory, std::size_t, std::size_t = THRUST_MR_DEFAULT_ALIGNMENT) override { cudaFree(memory); }
};
}  // namespace mr
THRUST_NAMESPACE_END

#define new_delete_resource workbench_resource
#include_next <thrust/system/cpp/memory_resource.h>
#undef new_delete_resource
