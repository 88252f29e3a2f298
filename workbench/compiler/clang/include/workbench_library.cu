// The definitions of what workbench_builtins.h declares, but for those of libdevice. Compiled once for each target.
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include "workbench_intrinsics.h"
#include "workbench_simd.h"

#include <vector_functions.hpp>
#include <crt/device_functions.hpp>
#include <crt/device_double_functions.hpp>
#include <crt/math_functions.hpp>
#include <device_atomic_functions.hpp>
#include <sm_20_atomic_functions.hpp>
#include <sm_32_atomic_functions.hpp>
#include <sm_60_atomic_functions.hpp>
#include <sm_20_intrinsics.hpp>
#include <sm_30_intrinsics.hpp>
#include <sm_32_intrinsics.hpp>
#include <sm_61_intrinsics.hpp>
#include <crt/sm_70_rt.hpp>
#include <crt/sm_80_rt.hpp>
#include <crt/sm_90_rt.hpp>

#define __FORCE_INCLUDE_CUDA_FP16_HPP_FROM_FP16_H__
#define __FORCE_INCLUDE_CUDA_BF16_HPP_FROM_BF16_H__
#include <cuda_fp16.h>
#include <cuda_bf16.h>
