// The block's product of matmul/warpgroups.cu, for rungs that have kernels of their own.
#pragma once
#define ONLY_THE_PRODUCT
#include "matmul/warpgroups.cu"
