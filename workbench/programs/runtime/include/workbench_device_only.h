// Takes the place of the headers that only device code can use. Their names may still stand in host declarations.
#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace cooperative_groups {
class thread_group {};
class thread_block {};
class grid_group {};
class cluster_group {};
class coalesced_group {};
template <unsigned, class = void> class thread_block_tile {};
namespace experimental {}
}  // namespace cooperative_groups

namespace nvcuda {
namespace wmma {
struct row_major;
struct col_major;
}
namespace experimental {}
}  // namespace nvcuda

namespace cub {}
namespace cuda {
enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread };
template <thread_scope> class barrier;
namespace ptx {}
namespace device {
namespace experimental {}
}
}  // namespace cuda
